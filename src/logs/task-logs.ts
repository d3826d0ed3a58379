import { basename } from "node:path";
import { taskOf } from "../core/queries.ts";
import type { TaskState } from "../core/state.ts";
import { oneLine } from "../core/text.ts";
import type { Projection } from "../ports/projection.ts";
import { capLog } from "../system/capped-log.ts";
import { starOut } from "../system/star-out.ts";
import type { Archive } from "./archive.ts";
import { excerptOf } from "./raw-log.ts";

/** `<id>.log`: a section for each of the task's terminals, added when it closes. */
export const taskLogs = (archive: Archive): Projection => ({
  name: "task_logs",
  delivery: "at least once",
  hear(event, state) {
    if (event.type !== "terminal_closed" || !event.log) return;
    const { log, exitCode } = event;
    // For the secrets that became known only after they were printed.
    const blank = () => starOut(log, archive.secrets.forBytes());
    const task = taskOf(state, event);
    if (!task) return blank;
    const claim = archive.claimer(state, task, event);
    const heading = headingOf(task, log);
    return async () => {
      try {
        const output = ((await excerptOf(log)) ?? "").trimEnd();
        const lines = [heading, output, exitCode !== undefined && `EXIT_CODE=${exitCode}`].filter(Boolean);
        const path = claim().log;
        archive.append(path, event, archive.redact(`\n${lines.join("\n")}\n`), `(${basename(log)})\n`);
        capLog(path, archive.settings.max_log_mb);
      } finally {
        await blank();
      }
    };
  },
});

/** Says what ran in the terminal that has this raw log. */
export function headingOf(task: TaskState, log: string): string {
  const role = task.logs.findLast(({ path }) => path === log)?.role ?? "terminal";
  const check = task.checks.find((result) => result.log === log);
  const place = { worktree: "", queue: " on the merged tree", asked: " on request" };
  const name = role === "agent" ? task.worker?.agent : check && `\`${check.name}\`${place[check.place]}`;
  const attempt = task.attempts > 0 ? `, attempt ${task.attempts}` : "";
  return oneLine(`# === ${role}${name ? ` ${name}` : ""}${attempt} (${basename(log)})`);
}
