import { assertDefined, EXIT, Stopped, UserError } from "../../core/errors.ts";
import { message } from "../../core/messages/index.ts";
import { ownedBy } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import type { Policy } from "../../core/task.ts";
import { count, duration } from "../../core/text.ts";
import { isBeingChecked, refuseIf, WHY_NOT } from "../../core/why-not.ts";
import { requiredChecks, runCheck } from "../../landing/checks.ts";
import type { Job } from "../../ports/job.ts";
import { PREFIXES, placeOf } from "../../workspaces/run-command.ts";
import type { Uses } from "../context.ts";
import type { CommandOutcome } from "./handler.ts";
import { taskHandler } from "./handler.ts";

/** Runs every check on the worktree as it stands. It commits nothing and proves nothing. */
export const check = taskHandler({}, async (context, task) => {
  const { job } = context;
  if (everyCheck(context.services.forPlan(task).policy(), task).length === 0)
    throw new UserError('No checks are configured. Add them to whilly.toml, such as checks = ["npm test"].');
  const key = `${PREFIXES.asked}check`;
  refuseIf(WHY_NOT.check(task, context.journal.state));
  refuseIf(context.jobs.has(task, key) && message("is_being_checked", { task: task.task }));
  // The job is the task's own, so that its pane is. Two runs would share one port, so the task's own checks win.
  const { execution } = task;
  let run: Promise<CommandOutcome> | undefined;
  const body = async (own: Job) => {
    run = runAll(context, own, task);
    await run.catch(() => {});
  };
  context.jobs.ensure(task, key, body, () => !isBeingChecked(task) && task.execution === execution);
  await job.until(() => !context.jobs.has(task, key));
  return assertDefined(run).catch((error: unknown) => {
    if (!(error instanceof Stopped)) throw error;
    return { exitCode: EXIT.interrupted, text: `${task.task} has moved on, so these checks were cut short.` };
  });
});

const everyCheck = (policy: Policy, { spec }: TaskState) => [...requiredChecks(policy, spec), ...policy.optionalChecks];

async function runAll(
  {
    workspaces,
    terminals,
    journal,
    world,
    services,
  }: Uses<"workspaces" | "terminals" | "journal" | "world" | "services">,
  job: Job,
  task: TaskState,
): Promise<CommandOutcome> {
  const { settings, policy } = services.forPlan(task);
  const checks = everyCheck(policy(), task);
  const lines: string[] = [];
  let failed = 0;
  try {
    const workspace = await workspaces.ofTask(job);
    for (const [index, about] of checks.entries()) {
      const { name } = about;
      const startedAtMs = world.clock.nowMs();
      const result = await runCheck(workspace, about, {
        key: String(index),
        timeoutMs: settings.verify_timeout * 1000,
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
