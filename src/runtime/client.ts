import { setTimeout as sleep } from "node:timers/promises";
import { ownFiles } from "../config/places.ts";
import type { Answer, Command } from "../controller/commands/index.ts";
import { Journal } from "../journal/journal.ts";
import { isLocked } from "../journal/lock.ts";
import { loadProject } from "../project/project.ts";
import { touch } from "../system/disk.ts";
import { holdingLock } from "./runtime.ts";

const POLL_MS = 40;

/** Has the controller carry out the command. With none running, this process takes the lock and does so itself. */
export async function send(root: string, command: Command, flags: Record<string, unknown>): Promise<Answer> {
  for (;;) {
    const answer = isLocked(ownFiles(root).lock)
      ? await ask(root, command)
      : await holdingLock(
          await loadProject(root, flags),
          { oneCommand: true, keepSession: command.type === "clean" },
          ({ controller }) => controller.answer(command),
        );
    if (answer) return answer;
    await sleep(POLL_MS);
  }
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
