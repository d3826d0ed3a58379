import { homedir } from "node:os";
import { join } from "node:path";
import { disk } from "../../system/disk.ts";

/** The file in which Codex records a thread as it goes: `sessions/YYYY/MM/DD/rollout-<time>-<id>.jsonl`. */
export function findRollout(id: string): string | null {
  const search = (folder: string, depth: number): string | null => {
    for (const name of disk.list(folder).sort().reverse()) {
      const path = join(folder, name);
      const found = depth > 0 ? search(path, depth - 1) : name.endsWith(`-${id}.jsonl`) && path;
      if (found) return found;
    }
    return null;
  };
  return search(join(process.env.CODEX_HOME || join(homedir(), ".codex"), "sessions"), 3);
}

/** Whether a person opened this thread with `/side`. The file's first line says so. */
export const isSideChat = (path: string): boolean =>
  disk.readLines(path, 0)[0]?.text.includes('"thread_source":"tui_side_chat"') ?? false;
