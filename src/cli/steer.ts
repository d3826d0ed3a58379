import { randomUUID } from "node:crypto";
import { ownFiles } from "../config/places.ts";
import { lockIsFree, send as sendCommand } from "../controller/client.ts";
import type { Command } from "../controller/commands.ts";
import { messageFile } from "../controller/courier.ts";
import { EXIT, UserError } from "../core/errors.ts";
import type { State } from "../core/state.ts";
import { plain } from "../core/text.ts";
import { checkRepository, requireRoot } from "../git/discover.ts";
import { isLocked } from "../journal/lock.ts";
import { choosePlan, isRunning, readState } from "../journal/reader.ts";
import { decode, disk } from "../system/disk.ts";
import { requirePlan, requireTask } from "./arguments.ts";
import { say, warn } from "./output.ts";

const MAX_MESSAGE_BYTES = 2 ** 20;

interface PlanOption {
  plan?: string;
}

export async function stop(): Promise<void> {
  const { root, state } = here();
  // A run with no end may be between a crash and its restart, which this prevents.
  const crashed = state.run !== null && state.holder !== null;
  if (!isLocked(ownFiles(root).lock) && !crashed && state.terminals.size === 0) return say("Nothing is running.");
  await sendCommand(root, { type: "stop" }, choosePlan(state, undefined)?.flags ?? {});
  await lockIsFree(root);
  say("Stopped. All work is kept, and whilly resume goes on with it.");
}

export async function pause(): Promise<void> {
  const { root, state } = here();
  if (!isRunning(root, state)) throw new UserError("No run is going, so there is nothing to pause.");
  await ask(root, state, { type: "pause" });
}

export async function merge(options: PlanOption): Promise<void> {
  const { root, state } = here();
  const { plan } = requirePlan(state, options.plan);
  await checkRepository(root);
  await ask(root, state, { type: "merge", plan });
}

export async function takeBack(type: "cancel" | "rerun", id: string, options: PlanOption): Promise<void> {
  const { root, state } = here();
  const { plan, task } = requireTask(state, id, options.plan);
  const done = await ask(root, state, { type, plan, task });
  if (done && type === "rerun" && !isRunning(root, state)) say("No run is going; whilly resume starts it.");
}

export async function send(id: string, words: string[], options: PlanOption): Promise<void> {
  const { root, state } = here();
  const { plan, task } = requireTask(state, id, options.plan);
  const text = words.join(" ") === "-" ? await readInput() : words.join(" ");
  if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES) {
    throw new UserError(
      "The message is over the limit of 1 MB. Save it in the task's worktree, and send the file's name.",
    );
  }
  if (plain(text).trim() === "")
    throw new UserError("The message is empty. Give its text, or - to read it from stdin.");
  // The text travels in a file, so that a secret in it is never stored in the journal's inbox.
  const message = randomUUID().slice(0, 8);
  disk.write(messageFile(ownFiles(root).run, message), plain(text));
  await ask(root, state, { type: "send", plan, task, message });
}

function here(): { root: string; state: State } {
  const root = requireRoot(process.cwd());
  return { root, state: readState(root) };
}

async function ask(root: string, state: State, command: Command): Promise<boolean> {
  const { flags } = requirePlan(state, "plan" in command ? command.plan : undefined);
  const { exitCode, text } = await sendCommand(root, command, flags);
  (exitCode === EXIT.ok ? say : warn)(text);
  process.exitCode = exitCode;
  return exitCode === EXIT.ok;
}

/** Stops reading once it is past the limit. The line feed that ends a file is not part of the message. */
async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > 2 * MAX_MESSAGE_BYTES + 8) break;
  }
  return decode(Buffer.concat(chunks)).replace(/\r?\n$/, "");
}
