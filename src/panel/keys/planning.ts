import { settleGate } from "../../app/steering.ts";
import { WHY_NOT } from "../../core/why-not.ts";
import type { Binding } from "../keys.ts";
import { about, onTask } from "./on-task.ts";
import { noPlan } from "./why-not.ts";

export const PLANNING_KEYS: Binding[] = [
  onTask({
    keys: ["O"],
    does: "Overrule the gate, which has refused the selected task",
    hint: () => "overrule",
    whyNot: ({ task, state }) => settleGate.whyNot(task, state),
    run: ({ go }, { task }) => go.command("Overruling…", (client) => settleGate(client, about(task))),
  }),
  onTask({
    keys: ["S"],
    does: "Have it split into smaller tasks",
    hint: ({ view }) => view.status === "failed" && "split",
    whyNot: ({ task }) => WHY_NOT.split(task),
    run: ({ ui, go }, { task }) =>
      ui.confirm(`Have an agent split ${task.task}? That costs money, and rewrites it in the backlog.`, () =>
        go.command(`Splitting ${task.task}… That may take a few minutes.`, async (client) =>
          (await import("../../app/planning/split.ts")).split(client, { ...about(task), flags: {} }),
        ),
      ),
  }),
  {
    keys: ["z", "Z"],
    does: "Have the plan analysed with TRIZ, or argued against",
    whyNot: noPlan,
    run({ ui, go }, { plan }, key) {
      const challenge = key === "Z";
      const what = challenge ? "argue against" : "analyse";
      ui.confirm(`Have an agent ${what} ${plan?.path}? That costs money, unless it has been done.`, () =>
        go.command("Asking… That may take a few minutes.", async (client) =>
          (await import("../../app/planning/triz.ts")).triz(client, {
            plan: plan?.plan,
            challenge,
            columns: go.columns,
            flags: {},
          }),
        ),
      );
    },
  },
];
