import { settleGate } from "../../app/steering.ts";
import { WHY_NOT } from "../../core/why-not.ts";
import type { Binding } from "../keys.ts";
import { about, onTask } from "./on-task.ts";
import { noPlan } from "./why-not.ts";

export const PLANNING_KEYS: Binding[] = [
  onTask({
    keys: [":overrule"],
    does: "Overrule the gate, which has refused the selected task",
    hint: () => "overrule",
    whyNot: ({ task, state }) => settleGate.whyNot(task, state),
    run: ({ go }, { task }) => go.command("Overruling…", (client) => settleGate(client, about(task))),
  }),
  onTask({
    keys: [":split"],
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
  ...[false, true].map(
    (challenge): Binding => ({
      keys: [challenge ? ":challenge" : ":triz"],
      does: challenge ? "Have the plan argued against" : "Have the plan analysed with TRIZ",
      whyNot: noPlan,
      run({ ui, go }, { plan }) {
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
    }),
  ),
];
