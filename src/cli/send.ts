import type { Command } from "../controller/commands/index.ts";
import { EXIT, UserError } from "../core/errors.ts";
import { tasksOf } from "../core/queries.ts";
import { requirePlan, requireTask } from "../core/select.ts";
import type { TaskState } from "../core/state.ts";
import type { PlanOption } from "../project/arguments.ts";
import { send as sendCommand } from "../runtime/client.ts";
import { say } from "../terminal/output.ts";
import { ask, leaveText } from "./ask.ts";
import { type Here, here } from "./here.ts";
import { textOf } from "./input.ts";

/** With `--all` there is no id, so the first word is already part of the text. */
export async function send(first: string, words: string[], options: PlanOption & { all?: boolean }): Promise<void> {
  const at = here();
  if (options.all) return sendToAll(at, await textOf([first, ...words], "message"), options);
  const task = requireTask(at.state, first, options.plan);
  await ask(at, post(at.root, task, await textOf(words, "message")));
}

async function sendToAll({ root, state }: Here, text: string, options: PlanOption): Promise<void> {
  const plan = requirePlan(state, options.plan);
  const tasks = tasksOf(plan).filter(({ execution }) => execution && !execution.byPerson);
  if (tasks.length === 0) throw new UserError("No task has an agent just now.");
  const deliver = async (task: TaskState) => {
    const answer = await sendCommand(root, post(root, task, text), plan.flags);
    say(`${task.task}: ${answer.text}`);
    if (answer.exitCode !== EXIT.ok) process.exitCode = EXIT.failed;
  };
  await Promise.all(tasks.map(deliver));
}

const post = (root: string, { plan, task }: TaskState, text: string): Command => ({
  type: "send",
  plan,
  task,
  message: leaveText(root, text),
});
