import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { ownFiles } from "../config/places.ts";
import type { Answer } from "../controller/commands/handler.ts";
import type { Command } from "../controller/commands/index.ts";
import { EXIT, messageOf } from "../core/errors.ts";
import { Journal } from "../journal/journal.ts";
import { isLocked } from "../journal/lock.ts";

import { blamingTrust } from "../project/untrusted.ts";
import { touch } from "../system/disk.ts";
import { answerCall, call } from "../system/exec.ts";
import { whillyArgv } from "../system/package.ts";

const POLL_MS = 40;

const requestSchema = z.object({ command: z.custom<Command>(), flags: z.record(z.string(), z.unknown()) });

/**
 * Has the controller carry out the command. With none running, this process takes the lock and does so itself, or
 * leaves that to a process `apart`, which finishes even if this one does not.
 */
export async function send(
  root: string,
  command: Command,
  flags: Record<string, unknown>,
  { apart = false } = {},
): Promise<Answer> {
  for (;;) {
    if (apart && !isLocked(ownFiles(root).lock)) {
      const [node = "", ...args] = whillyArgv("serve");
      const { value, err } = await call(node, args, root, JSON.parse(JSON.stringify({ command, flags })));
      return (value as Answer | undefined) ?? { exitCode: EXIT.failed, text: err };
    }
    const answer = await (isLocked(ownFiles(root).lock) ? ask(root, command) : carryOut(root, command, flags));
    if (answer) return answer;
    await sleep(POLL_MS);
  }
}

/** `whilly serve`: the process that `send` starts for a command that is to run `apart`. */
export const serve = (root: string): Promise<void> =>
  answerCall(async (request) => {
    const { command, flags } = requestSchema.parse(request);
    return send(root, command, flags).catch((error) => ({
      exitCode: EXIT.failed,
      text: messageOf(blamingTrust(error)),
    }));
  });

/** Null if another process takes the lock first. */
async function carryOut(root: string, command: Command, flags: Record<string, unknown>): Promise<Answer | null> {
  const [{ holdingLock }, { loadProject }] = await Promise.all([
    import("./runtime.ts"),
    import("../project/project.ts"),
  ]);
  const options = { oneCommand: true, keepSession: command.type === "clean" };
  return holdingLock(await loadProject(root, flags), options, ({ controller }) => controller.answer(command));
}

/** Null if the lock changes hands before the answer comes. */
async function ask(root: string, command: Command): Promise<Answer | null> {
  const files = ownFiles(root);
  const journal = Journal.read(files.journal);
  try {
    const { holder } = journal.state;
    if (!holder) return null;
    const id = journal.post(holder, command);
    touch(files.wake);
    for (let held = true; held; await sleep(POLL_MS)) {
      held = isLocked(files.lock) && journal.state.holder === holder;
      for (const event of journal.catchUp())
        if (event.type === "command_answered" && event.command === id) return event;
    }
    return null;
  } finally {
    journal.close();
  }
}

export async function lockIsFree(root: string): Promise<void> {
  while (isLocked(ownFiles(root).lock)) await sleep(POLL_MS);
}
