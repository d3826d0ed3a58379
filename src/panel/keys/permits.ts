import { deny, permit } from "../../app/permits.ts";
import { assertDefined } from "../../core/errors.ts";
import { openRequests } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import type { Controls } from "../controls.ts";
import type { Binding } from "../keys.ts";
import { about, onTask } from "./on-task.ts";

type Answer = (controls: Controls, target: ReturnType<typeof about> & { request?: string }, wanted: string) => void;

/** Each of these keys asks first, naming the request whole. The answer is to that one, whatever is open by then. */
function answerKey(binding: Pick<Binding, "keys" | "does" | "effect">, word: string, run: Answer): Binding {
  const needOf = (task: TaskState) => assertDefined(openRequests(task).at(-1))[1];
  return onTask({
    ...binding,
    hint: () => word,
    whyNot: ({ task, state }) => permit.whyNot(task, state),
    run: (controls, { task }) =>
      run(controls, { ...about(task), request: needOf(task).request }, String(needOf(task).params?.wanted)),
  });
}

export const PERMIT_KEYS: Binding[] = [
  answerKey(
    { keys: ["y"], effect: "acts", does: "Permit what its agent asks for" },
    "permit",
    ({ ui, go }, target, wanted) =>
      ui.confirm(`Let ${target.id} ${wanted}?`, () => go.command("Permitting…", (client) => permit(client, target))),
  ),
  answerKey(
    { keys: ["b"], effect: "asks", does: "Deny it, with a note if you like" },
    "deny",
    ({ ui, go }, target, wanted) =>
      ui.ask(
        `${target.id} may not ${wanted}. A note for its agent, if any:`,
        "deny",
        (note) => go.command("Denying…", (client) => deny(client, { ...target, note })),
        { optional: true },
      ),
  ),
  answerKey(
    { keys: [":always"], does: "Permit it, and add the command to allow" },
    "always",
    ({ ui, go }, target, wanted) =>
      ui.confirm(`Let ${target.id} ${wanted}, and every agent its like from now on?`, () =>
        go.command("Permitting…", (client) => permit(client, { ...target, always: true })),
      ),
  ),
];
