import type { Event } from "../core/events.ts";
import { plansOfRun } from "../core/queries.ts";
import type { Projection } from "../ports/projection.ts";
import { writePrivate } from "../system/disk.ts";
import type { Archive } from "./archive.ts";
import { markdownBeside, reportPath } from "./files.ts";
import { markdownOf } from "./markdown.ts";
import { type RunReport, reportOf } from "./report.ts";

/** A JSON and a Markdown report for each plan when a run ends. */
export function reports(archive: Archive): Projection {
  const sizes = new Map<string, number>();
  return {
    name: "reports",
    delivery: "at least once",
    hear(event, state) {
      const entering = (event.type === "run_started" || event.type === "plan_joined") && plansOfRun(state).at(-1);
      if (entering) sizes.set(entering.plan, entering.order.length);
      if (event.type !== "run_ended") return;
      // A run that `whilly stop` ends after a crash began in another process.
      const { past } = archive.journal;
      const startSeq = past.lastSeqOf("run_started", event.seq);
      const events = past.between(startSeq, event.seq);
      const written = plansOfRun(state).flatMap((plan) => {
        const path = reportPath(state, plan.plan);
        const tasksAtStart = sizes.get(plan.plan) ?? lastListed(past.of(plan), startSeq);
        const about = { project: archive.projectOf(plan.path), settings: archive.settings, tasksAtStart };
        return path ? [{ path, json: archive.json(reportOf(state, plan, events, about), 2) }] : [];
      });
      return () => {
        for (const { path, json } of written) {
          // From the JSON, whose secrets are blanked already: Markdown's escapes would disguise them.
          writePrivate(markdownBeside(path), markdownOf(JSON.parse(json) as RunReport));
          writePrivate(path, json);
        }
      };
    },
  };
}

function lastListed(events: Event[], beforeSeq: number): number {
  const listed = events.findLast((event) => event.type === "tasks_listed" && event.seq < beforeSeq);
  return listed?.type === "tasks_listed" ? listed.ids.length : 0;
}
