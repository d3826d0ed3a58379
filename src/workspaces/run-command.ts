import type { Job } from "../api/job.ts";
import type { Command, CommandResult } from "../api/workspace.ts";
import type { CheckResult } from "../core/task.ts";
import { duration, usefulEnd } from "../core/text.ts";
import type { Site } from "./site.ts";
import type { Terminals } from "./terminals.ts";

const MAX_LOSSES = 3;
const MAX_PRINTED_CHARS = 20_000;

/** The owner of a command's terminal starts with one of these, unless it is one of a task's own steps. */
export const PREFIXES = { queue: "queue ", asked: "asked " };

export const placeOf = (owner: string): CheckResult["place"] =>
  (["queue", "asked"] as const).find((place) => owner.startsWith(PREFIXES[place])) ?? "worktree";

/** Runs a check or a set-up command in a terminal of its own, or takes up the one that is already running it. */
export async function runCommand(
  { world }: Site,
  terminals: Terminals,
  job: Job,
  command: Command & { owner: string; place: CheckResult["place"]; cwd: string; env: Record<string, string> },
): Promise<CommandResult> {
  const { owner, role = "step", place, cwd, env, timeoutMs = 0 } = command;

  async function watch(): Promise<CommandResult> {
    const argv = ["/bin/sh", "-c", command.line];
    const name = world.redact(command.name ?? command.line);
    const about = `${role}: ${name}`;
    for (let losses = 0; ; losses++) {
      const terminal =
        terminals.find(job.scope, owner) ?? (await terminals.open(job, { owner, role, about, argv, cwd, env }));
      const overdue = () => timeoutMs > 0 && world.clock.nowMs() - terminal.plannedAtMs >= timeoutMs;
      const end = await job.until(() => terminals.endOf(terminal) ?? (overdue() && { type: "overdue" as const }));
      const result = (exitCode: number | null, ending: string) => {
        const { log, plannedAtMs } = terminal;
        const check = { name, place, passed: exitCode === 0, ending, tookMs: world.clock.nowMs() - plannedAtMs, log };
        if (role === "check") job.record({ type: "check_ended", check });
        const printed = terminals.output(terminal);
        return {
          exitCode,
          ending,
          output: usefulEnd(printed),
          log,
          ...(command.capture && { printed: printed.slice(-MAX_PRINTED_CHARS) }),
        };
      };
      if (end.type === "exited") return result(end.code, `exited with code ${end.code}`);
      if (end.type === "overdue") return result(null, `timed out after ${duration(timeoutMs)}`);
      if (losses === MAX_LOSSES) return result(null, "lost its terminal again and again");
      await terminals.close(terminal);
    }
  }

  const result = await job.once(owner, watch);
  // Closing also ends what the command left running, such as a server on the task's port.
  const terminal = terminals.find(job.scope, owner);
  if (terminal) await terminals.close(terminal);
  return result;
}
