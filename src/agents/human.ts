import { join } from "node:path";
import { shortHash } from "../core/names.ts";
import { shellWord } from "../core/text.ts";
import type { PersonAgent } from "../ports/agent.ts";
import { RESULT_EXAMPLE } from "./result-file.ts";

/** A handoff, in the files that Python Whilly's `claude_handoff` backend uses. */
export function humanAgent(handoffFolder: string): PersonAgent {
  return {
    type: "person",

    preflight: async () => undefined,

    howToReport: (taskId, mailbox) =>
      `When you have finished, run\n\n    whilly handoff complete ${shellWord(taskId)} --message "what you did"\n\n` +
      "or press f on it in the panel. If you cannot finish, add --status partial (land what there is), failed or " +
      `blocked. A program can write ${RESULT_EXAMPLE} to ${mailbox.result} instead.`,

    folder(taskId) {
      const name = taskId.replace(/[/\\:]/g, "_");
      const usable = !name.startsWith(".") && Buffer.byteLength(name) < 200;
      return join(handoffFolder, usable ? name : `task-${shortHash(taskId)}`);
    },

    files({ taskId, backlogPath, cwd }, nowMs) {
      const started_at = new Date(nowMs).toISOString().replace("T", " ").replace(/\.\d+/, "");
      // whilly waits for as long as it takes, which the format spells as 0.
      const meta = { task_id: taskId, plan_file: backlogPath, cwd, started_at, timeout_s: 0 };
      return { "meta.json": `${JSON.stringify(meta, null, 2)}\n` };
    },
  };
}
