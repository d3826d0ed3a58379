import { randomUUID } from "node:crypto";
import { userInfo } from "node:os";
import { ownFiles } from "../config/places.ts";
import { messageFile } from "../controller/attachments.ts";
import type { Answer, Command } from "../controller/commands/index.ts";
import { EXIT, UserError } from "../core/errors.ts";
import { isInRun } from "../core/queries.ts";
import { choosePlan } from "../core/select.ts";
import { probeGit } from "../git/discover.ts";
import { isRunning } from "../journal/reader.ts";
import { send } from "../runtime/client.ts";
import { disk } from "../system/disk.ts";
import { say, sayJson, warn } from "../terminal/output.ts";
import { planFlag } from "../views/view.ts";
import type { Here } from "./here.ts";

/** The commands that an agent may not give, each as a message names it. */
const DECISIONS: Partial<Record<Command["type"], string>> = {
  merge: "A merge",
  decide: "A review",
  revert: "A revert",
  cancel: "To cancel a task",
  rerun: "To run a task again",
  takeover: "A takeover",
  reset: "A reset",
  clean: "What to remove",
  parallel: "How many tasks run at once",
};

/** Has the command carried out, prints the answer, and takes its exit code. */
export async function ask({ root, state }: Here, command: Command, { json = false } = {}): Promise<Answer> {
  const decision = DECISIONS[command.type];
  if (decision) requirePerson(decision);
  const flags = choosePlan(state, "plan" in command ? command.plan : undefined)?.flags ?? {};
  const answer = await send(root, command, flags);
  if (json && answer.data !== undefined) sayJson(answer.data);
  else (answer.exitCode === EXIT.ok ? say : warn)(answer.text);
  if (answer.exitCode !== EXIT.ok) process.exitCode = answer.exitCode;
  return answer;
}

/** Has the command carried out without a word, and returns its data. A refusal is thrown. */
export async function carryOut(root: string, command: Command, flags: Record<string, unknown>): Promise<unknown> {
  const answer = await send(root, command, flags);
  if (answer.exitCode !== EXIT.ok) throw new UserError(answer.text);
  return answer.data;
}

/** It catches an agent that tries the command, and not one that sets out to get round it. */
export function requirePerson(what: string): void {
  if (process.env.WHILLY_TASK_ID === undefined) return;
  throw new UserError(`${what} is a person's to decide, and this is the environment of a task's agent or command.`);
}

/** Text travels in a file, so that a secret in it is never stored in the journal's inbox. Returns its name. */
export function leaveText(root: string, text: string): string {
  const message = randomUUID().slice(0, 8);
  disk.write(messageFile(ownFiles(root).run, message), text);
  return message;
}

/** For after a command that has given a task something to do. */
export function sayHowToGoOn({ root, state }: Here, plan: string): void {
  const running = isRunning(root, state);
  if (running && isInRun(state, plan)) return;
  const resume = `whilly resume${planFlag(state, plan)}`;
  say(`${running ? "Its plan is not in the run that is going" : "No run is going"}; ${resume} takes it up.`);
}

export const whoAmI = async (root: string): Promise<string> => (await probeGit(root)).identity ?? userInfo().username;
