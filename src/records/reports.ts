import type { Projection } from "../api/projection.ts";
import type { Event } from "../core/events.ts";
import { disk } from "../system/disk.ts";
import type { Archive } from "./archive.ts";
import { markdownBeside } from "./files.ts";
import { markdownOf } from "./markdown.ts";
import { type RunReport, reportOf } from "./report.ts";

/** A JSON and a Markdown report when a run ends. */
export function reports(archive: Archive): Projection {
  let start: { seq: number; tasks: number } | null = null;
  return {
    name: "reports",
    delivery: "at least once",
    hear(event, state) {
      const plan = state.plans.get(state.latestPlan ?? "");
      if (event.type === "run_started") start = { seq: event.seq, tasks: plan?.order.length ?? 0 };
      const path = state.run?.terms?.report;
      if (event.type !== "run_ended" || !plan || !path) return;
      // A run that `whilly stop` ends after a crash began in another process.
      const earlier = archive.journal.eventsAfter(start?.seq ?? 0).filter(({ seq }) => seq <= event.seq);
      const from = earlier.findLastIndex(({ type }) => type === "run_started") + 1;
      const tasksAtStart = start?.tasks ?? lastListed(earlier.slice(0, from), plan.plan);
      const about = { project: archive.projectOf(plan.path), agent: archive.settings.agent_backend, tasksAtStart };
      const json = archive.json(reportOf(state, plan, earlier.slice(from), about), 2);
      return () => {
        // From the JSON, whose secrets are blanked already: Markdown's escapes would disguise them.
        disk.write(markdownBeside(path), markdownOf(JSON.parse(json) as RunReport));
        disk.write(path, json);
      };
    },
  };
}

function lastListed(events: Event[], plan: string): number {
  const listed = events.findLast((event) => event.type === "tasks_listed" && event.plan === plan);
  return listed?.type === "tasks_listed" ? listed.ids.length : 0;
}
