import { send } from "../controller/client.ts";
import type { Answer, Command } from "../controller/commands.ts";
import { EXIT, UserError } from "../core/errors.ts";
import type { State } from "../core/state.ts";
import { requireRoot } from "../git/discover.ts";
import { choosePlan, readState } from "../journal/reader.ts";
import { say, sayJson, warn } from "./output.ts";

export interface Here {
  root: string;
  state: State;
}

export function here(): Here {
  const root = requireRoot(process.cwd());
  return { root, state: readState(root) };
}

/** Has the command carried out, prints the answer, and takes its exit code. */
export async function ask({ root, state }: Here, command: Command, { json = false } = {}): Promise<Answer> {
  const flags = choosePlan(state, "plan" in command ? command.plan : undefined)?.flags ?? {};
  const answer = await send(root, command, flags);
  if (json && answer.data !== undefined) sayJson(answer.data);
  else (answer.exitCode === EXIT.ok ? say : warn)(answer.text);
  if (answer.exitCode !== EXIT.ok) process.exitCode = answer.exitCode;
  return answer;
}

/** It catches an agent that tries the command, and not one that sets out to get round it. */
export function requirePerson(what: string): void {
  if (process.env.WHILLY_TASK_ID === undefined) return;
  throw new UserError(`${what} is a person's to decide, and this is the environment of a task's agent or command.`);
}
