import { randomUUID } from "node:crypto";
import { userInfo } from "node:os";
import { ownFiles } from "../config/places.ts";
import { messageFile } from "../controller/attachments.ts";
import type { Answer } from "../controller/commands/handler.ts";
import type { Command, CommandType, DataOf } from "../controller/commands/index.ts";
import { allowRunning } from "../controller/trust/index.ts";
import { EXIT, UserError } from "../core/errors.ts";
import type { Message } from "../core/messages/message.ts";
import { isInRun } from "../core/queries.ts";
import { choosePlan, requireTask } from "../core/select.ts";
import type { State, TaskState } from "../core/state.ts";
import { refuseIf } from "../core/why-not.ts";
import { probeGit } from "../git/probe.ts";
import { isRunning, readState } from "../journal/reader.ts";
import { requireOwnJournal } from "../project/foreign-journal.ts";
import { send } from "../runtime/client.ts";
import { disk } from "../system/disk.ts";
import { planFlag } from "../views/view.ts";
import type { Client, Opened, Reply, Target, TaskTarget } from "./client.ts";
import { open } from "./client.ts";

interface Definition<Input> {
  /** What the command decides, if no agent may decide that. */
  decision?: string;
  /** Its job is to run what the repository names, so to give it is to trust the repository. */
  trusts?: true;
  /** Why it cannot be carried out now. */
  whyNot?(at: Pick<Opened, "root" | "state">, input: Input): Message | false | null;
}

/** Every client goes through this, so who may give a command is settled here. */
function admit({ decision, trusts }: Definition<never>, client: Client): void {
  if (decision) requirePerson(decision);
  if (trusts) allowRunning();
  else requireOwnJournal(client.folder);
}

/** A command on a project that whilly knows. */
export function command<Input, Data>(
  definition: Definition<Input>,
  run: (at: Opened, input: Input) => Promise<Reply<Data>>,
) {
  const { whyNot = () => null } = definition;
  async function give(client: Client, input: Input): Promise<Reply<Data>> {
    admit(definition, client);
    const at = open(client);
    refuseIf(whyNot(at, input));
    return run(at, input);
  }
  return Object.assign(give, { whyNot });
}

/** A command on one task. Its `whyNot` is the controller's to enforce, which first takes in the backlog's edits. */
export function taskCommand<Input = unknown>(
  {
    whyNot = () => null,
    ...definition
  }: Pick<Definition<never>, "decision"> & { whyNot?(task: TaskState, state: State): Message | null },
  run: (at: Opened, task: TaskState, input: Input) => Promise<Reply>,
) {
  const give = command(definition, (at, input: Input & TaskTarget) =>
    run(at, requireTask(at.state, input.id, input.plan), input),
  );
  return Object.assign((client: Client, input: Input & TaskTarget) => give(client, input), { whyNot });
}

/** It catches an agent that tries the command, and not one that sets out to get round it. */
export function requirePerson(what: string): void {
  if (process.env.WHILLY_TASK_ID === undefined) return;
  throw new UserError(`${what} is a person's to decide, and this is the environment of a task's agent or command.`);
}

/** Has the controller carry the command out. With none running, that goes by `flags`, or else by the plan's. */
export async function post<Type extends CommandType>(
  { root, state, apart }: Pick<Opened, "root" | "apart"> & { state?: State },
  posted: Command<Type> & { type: Type },
  flags?: Record<string, unknown>,
): Promise<Answer<DataOf<Type>> & Reply<DataOf<Type>>> {
  const plan = () => choosePlan(state ?? readState(root), (posted as Target).plan);
  const { exitCode, text, data } = await send(root, posted as Command, flags ?? plan()?.flags ?? {}, { apart });
  return { exitCode, text, data: data as DataOf<Type>, refused: exitCode !== EXIT.ok };
}

/** The data of a reply. A refusal is thrown. */
export function dataOf<Data>({ refused, text, data }: Reply<Data>): Data {
  if (refused) throw new UserError(text);
  return data as Data;
}

/** Text travels in a file, so that a secret in it is never stored in the journal's inbox. Returns its name. */
export function attach(root: string, text: string): string {
  const name = randomUUID().slice(0, 8);
  disk.write(messageFile(ownFiles(root).run, name), text);
  return name;
}

/** For after a command that has given a task something to do. */
export function howToGoOn({ root, state }: Pick<Opened, "root" | "state">, plan: string): string[] {
  const running = isRunning(root, state);
  if (running && isInRun(state, plan)) return [];
  const resume = `whilly resume${planFlag(state, plan)}`;
  return [`${running ? "Its plan is not in the run that is going" : "No run is going"}; ${resume} takes it up.`];
}

export const thenGoOn = (at: Opened, { plan }: { plan: string }, reply: Reply): Reply =>
  reply.refused ? reply : { ...reply, advice: howToGoOn(at, plan) };

export const whoAmI = async (root: string): Promise<string> => (await probeGit(root)).identity ?? userInfo().username;
