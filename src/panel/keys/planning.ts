import { assertDefined } from "../../core/errors.ts";
import { isLanded } from "../../core/task.ts";
import type { Binding } from "../keys.ts";
import { about, onTask } from "./on-task.ts";
import { noPlan } from "./why-not.ts";

export const PLANNING_KEYS: Binding[] = [
  onTask({
    keys: ["O"],
    does: "Overrule the gate, which has refused the selected task",
    hint: () => "overrule",
    whyNot: ({ view }) => view.need?.kind !== "refused" && "has not been refused by the gate.",
    run: ({ go }, { task }) => go.command("Overruling…", ["gate", "overrule", ...about(task)]),
  }),
  onTask({
    keys: ["S"],
    does: "Have it split into smaller tasks",
    hint: ({ view }) => view.status === "failed" && "split",
    whyNot: ({ task, view }) =>
      isLanded(view.status) ? `is ${view.status} already.` : task.execution !== null && "is under way. K cancels it.",
    run: ({ ui, go }, { task }) =>
      ui.confirm(`Have an agent split ${task.task}? That costs money, and rewrites it in the backlog.`, () =>
        go.command(`Splitting ${task.task}… That may take a few minutes.`, ["split", ...about(task)]),
      ),
  }),
  {
    keys: ["z", "Z"],
    does: "Have the plan analysed with TRIZ, or argued against",
    whyNot: noPlan,
    run({ ui, go }, { plan }, key) {
      const [what, ...flags] = key === "z" ? ["analyse"] : ["argue against", "--challenge"];
      ui.confirm(`Have an agent ${what} ${plan?.path}? That costs money, unless it has been done.`, () =>
        go.command("Asking… That may take a few minutes.", ["triz", "--plan", assertDefined(plan).plan, ...flags]),
      );
    },
  },
];
