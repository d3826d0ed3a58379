import { assertDefined, EXIT, UserError } from "../../core/errors.ts";
import { currentStep, ownedBy, statusOf, workspaceOf } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import type { Policy } from "../../core/task.ts";
import { count, duration } from "../../core/text.ts";
import { requiredChecks } from "../../landing/checks.ts";
import type { Job } from "../../ports/job.ts";
import { PREFIXES, placeOf } from "../../workspaces/run-command.ts";
import { Stopped } from "../jobs.ts";
import type { Parts } from "../parts.ts";
import type { Outcome } from "./index.ts";

/** Runs every check on the worktree as it stands. It commits nothing and proves nothing. */
export async function checkNow(parts: Parts, job: Job, task: TaskState): Promise<Outcome> {
  const { state } = parts.journal;
  const busy = () => ["setup", "verify", "land"].includes(currentStep(task) ?? "");
  if (everyCheck(parts.site.policy(), task).length === 0)
    throw new UserError('No checks are configured. Add them to whilly.toml, such as checks = ["npm test"].');
  if (!workspaceOf(state, task)) throw new UserError(`${task.task} is ${statusOf(task)} and has no worktree to check.`);
  const key = `${PREFIXES.asked}check`;
  if (busy() || parts.jobs.has(task, key)) throw new UserError(`${task.task} is being set up or checked just now.`);

  // The job is the task's own, so that its pane is. Two runs would share one port, so the task's own checks win.
  const { execution } = task;
  let run: Promise<Outcome> | undefined;
  const body = async (own: Job) => {
    run = runAll(parts, own, task);
    await run.catch(() => {});
  };
  parts.jobs.ensure(task, key, body, () => !busy() && task.execution === execution);
  await job.until(() => !parts.jobs.has(task, key));
  return assertDefined(run).catch((error: unknown) => {
    if (!(error instanceof Stopped)) throw error;
    return { exitCode: EXIT.interrupted, text: `${task.task} has moved on, so these checks were cut short.` };
  });
}

const everyCheck = (policy: Policy, { spec }: TaskState) => [...requiredChecks(policy, spec), ...policy.optionalChecks];

async function runAll(
  { workspaces, terminals, settings, journal, world, site }: Parts,
  job: Job,
  task: TaskState,
): Promise<Outcome> {
  const checks = everyCheck(site.policy(), task);
  const lines: string[] = [];
  let failed = 0;
  try {
    const workspace = await workspaces.ofTask(job);
    for (const [index, { name, command, ...about }] of checks.entries()) {
      const [startedAtMs, timeoutMs] = [world.clock.nowMs(), settings.verify_timeout * 1000];
      const result = await workspace.run({
        key: String(index),
        role: "check",
        name,
        line: command,
        timeoutMs,
        ...about,
      });
      const took = duration(world.clock.nowMs() - startedAtMs);
      if (result.exitCode !== 0 && !about.optional) failed++;
      lines.push(
        ...(result.exitCode === 0
          ? [`passed: ${name} (${took})`]
          : [`${about.optional ? "warning" : "FAILED"}: ${name} ${result.ending}`, result.output]),
      );
    }
  } finally {
    const left = ownedBy(journal.state.terminals, task).filter(({ owner }) => placeOf(owner) === "asked");
    await Promise.all(left.map((terminal) => terminals.close(terminal)));
  }
  const verdict =
    failed > 0
      ? `${failed} of ${count(checks.length, "check")} failed`
      : `${count(checks.filter(({ optional }) => !optional).length, "check")} passed`;
  const text = world.redact([`${task.task}: ${verdict}.`, ...lines].filter(Boolean).join("\n"));
  return { exitCode: failed > 0 ? EXIT.failed : EXIT.ok, text };
}
