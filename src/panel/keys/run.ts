import { merge } from "../../app/decisions.ts";
import { layout } from "../../app/layout.ts";

import { sendToAll, stop } from "../../app/steering.ts";

import { assertDefined } from "../../core/errors.ts";
import { goesByPull } from "../../core/pull.ts";
import { unmerged } from "../../core/queries.ts";
import { count } from "../../core/text.ts";
import type { Binding } from "../keys.ts";
import type { Model } from "../model.ts";
import { RESUME } from "./resume.ts";
import { noPlan, noRun } from "./why-not.ts";

const agentsOf = ({ digest }: Model) => digest.underWay.filter(({ execution }) => !execution?.byPerson).length;

export const MERGE: Binding = {
  keys: ["m"],
  does: "Merge what has landed into your branch",
  hint: ({ running }) => !running && "merge",
  whyNot: ({ plan }) =>
    plan && goesByPull(plan) ? "Its work is merged by pull request." : !plan?.ahead && "Nothing waits to be merged.",
  run({ ui, go }, model) {
    const plan = assertDefined(model.plan);
    const whose = model.state.plans.size > 1 ? ` of ${plan.path}` : "";
    const text = `Merge ${count(unmerged(plan).length, "landed task")}${whose} into ${plan.base ?? "HEAD"}?`;
    ui.confirm(text, () => go.command("Merging…", (client) => merge(client, { plan: plan.plan })));
  },
};

export const RUN_KEYS: Binding[] = [
  {
    keys: ["p"],
    effect: "acts",
    does: "Pause: start no new task",
    hint: ({ page }) => !page && "pause",
    whyNot: (model) => noRun(model) || (model.state.paused !== null && "The run is paused already. R resumes."),
    run: ({ go }) => go.pause(),
  },
  RESUME,
  MERGE,
  {
    keys: [":add"],
    does: "Add a task to the backlog",
    whyNot: noPlan,
    run: ({ ui, go }, { plan }) =>
      ui.ask(`New task for ${plan?.path}:`, "add", (text) =>
        go.command("Adding…", async (client) =>
          (await import("../../app/upkeep.ts")).add(client, { plan: plan?.plan, text }),
        ),
      ),
  },
  {
    keys: [":do"],
    does: "Start a quick job, with a worktree and an agent of its own",
    run: ({ ui, go }) =>
      ui.ask("A quick job:", "start", (text) =>
        go.command("Starting…", async (client) =>
          (await import("../../app/quick-job.ts")).quickJob(client, { text, flags: {} }),
        ),
      ),
  },
  {
    keys: [":tell"],
    does: "Send every agent a message",
    whyNot: (model) => agentsOf(model) === 0 && "No task has an agent just now.",
    run: ({ ui, go }, model) =>
      ui.ask(`Message for ${count(agentsOf(model), "agent")}:`, "send", (text) =>
        go.command("Sending…", (client) => sendToAll(client, { plan: model.plan?.plan, text })),
      ),
  },
  {
    keys: ["+", "-"],
    effect: "acts",
    does: "More or fewer tasks at once",
    whyNot: noRun,
    run: ({ go }, _, key) => go.changeParallelism(key === "+" ? 1 : -1),
  },
  {
    keys: [":layout"],
    does: "The next tmux layout",
    whyNot: ({ state }) => !state.run?.session && "Layouts need a run in tmux.",
    run: ({ go }) => go.command("Switching…", (client) => layout(client, { next: true })),
  },
  {
    keys: [":stop"],
    does: "Stop the run and its agents, keeping their work",
    whyNot: (model) => model.state.terminals.size === 0 && noRun(model),
    run: ({ ui, go }) =>
      ui.confirm("Stop the run and its agents? Their work is kept.", () =>
        go.command("Stopping…", (client) => stop(client, {})),
      ),
  },
];
