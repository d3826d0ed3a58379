import { join } from "node:path";
import type { Mailbox } from "../ports/agent.ts";
import { disk } from "../system/disk.ts";

export const mailboxIn = (folder: string): Mailbox => ({
  folder,
  prompt: `${folder}/prompt.md`,
  followUp: `${folder}/follow-up.md`,
  result: `${folder}/result.json`,
  signals: `${folder}/signals.jsonl`,
  answers: `${folder}/answers`,
  allowance: `${folder}/allowance.json`,
  stopped: `${folder}/stopped.json`,
});

/** A message for an adapter to deliver is `posted` by whilly, and renamed to `taken` by the adapter. */
export const messageFiles = ({ folder }: Mailbox, id: string) => ({
  posted: join(folder, `${id}.posted`),
  taken: join(folder, `${id}.taken`),
});

export const waitingMessages = ({ folder }: Mailbox): string[] =>
  disk
    .list(folder)
    .flatMap((name) => /^(.*)\.posted$/.exec(name)?.[1] ?? [])
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
