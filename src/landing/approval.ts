import { posix } from "node:path";
import { DOTENV } from "../config/layers/dotenv.ts";
import { SETTINGS_FILE } from "../config/places.ts";
import type { ChangeSize, Sha } from "../core/events.ts";
import { isUnder } from "../core/names.ts";
import { planOf } from "../core/queries.ts";
import { barsLanding, concernsIn, flagsAmong, patternFor, sizeOf } from "../core/review-flags.ts";
import { KEY_SHAPES } from "../core/secrets.ts";
import type { Execution, TaskState } from "../core/state.ts";
import type { Approval, Concern, Policy } from "../core/task.ts";
import { USUAL_FILES } from "../pipeline/files.ts";
import type { Job } from "../ports/job.ts";
import type { ReviewRequest } from "../ports/step.ts";
import type { Services } from "../workspaces/services.ts";
import { changedChecks } from "./check-definitions.ts";
import { checksFor } from "./checks.ts";

/** A person may end the execution at any moment, so it is held apart from its task. */
type Underway = { task: TaskState; execution: Execution };

/** Looks through the task's change, and notes what a person should see in it. */
export async function inspect(
  services: Services,
  job: Job,
  { task, execution }: Underway,
  from: Sha,
  to: Sha,
): Promise<ChangeSize> {
  const { concerns, size } = await concernsBetween(services, task, execution.ownFiles, from, to);
  if (JSON.stringify(concerns) !== JSON.stringify(task.concerns)) job.record({ type: "concerns_found", concerns });
  return size;
}

/** `ownFiles` are those of the task's pipeline. */
export async function concernsBetween(
  services: Services,
  task: TaskState,
  ownFiles: string[],
  from: Sha,
  to: Sha,
): Promise<{ concerns: Concern[]; size: ChangeSize }> {
  const { git, redact } = services.world;
  const { settings, policy } = services.forPlan(task);
  const own = [
    ...[SETTINGS_FILE, ".worktreeinclude", ".whilly", ...USUAL_FILES],
    // whilly reads its settings there too, and they could widen the sandbox.
    ...(services.world.sandbox ? [DOTENV] : []),
    ...[settings.learnings_file, settings.prompts_dir, ...settings.plugins],
    ...ownFiles,
  ].map((path) => patternFor(posix.normalize(path)));
  const backlog = planOf(services.journal.state, task)?.path ?? "";
  const all = (await git.changedFiles(from, to)).filter(({ path }) => !isUnder(backlog, path));
  const { reconciles } = task.spec;
  // What a merge takes unchanged from the person's own commits is theirs.
  const notTheirs = reconciles && new Set((await git.changedFiles(reconciles, to)).map(({ path }) => path));
  const files = notTheirs ? all.filter(({ path }) => notTheirs.has(path)) : all;
  const commands = checksFor(policy(), task).map(({ command }) => command);
  const concerns = concernsIn(files, {
    protectedPaths: [policy().protected, own],
    changedChecks: await changedChecks(git, commands, files, { from, to }),
    isOwnSecret: (line) => redact(line) !== line.replace(KEY_SHAPES, "<secret>"),
  });
  return { concerns, size: sizeOf(all) };
}

/** What keeps the task's change, as last inspected, from the person's branch. An undoing is what they asked for. */
export const flagsOf = (policy: Policy, task: TaskState): Concern[] =>
  task.sentBack?.undo ? [] : flagsAmong(task.concerns, { hasChecks: checksFor(policy, task).length > 0 });

const reviewsOf = ({ reviews }: Execution) => [...reviews.values()].filter(({ question }) => !question);

/** A person's last word on the task, if that was an approval of this very tree. */
export function approvalOf(execution: Execution, tree: Sha): Approval | undefined {
  const last = reviewsOf(execution).at(-1);
  if (last?.tree !== tree || last.decision?.verdict !== "approved") return undefined;
  return { by: last.decision.by, atMs: last.decision.atMs, commit: last.commit };
}

/** Once a person has been asked about a task's change, it needs their approval whatever the settings come to say. */
export function reviewReason(services: Services, { task, execution }: Underway): ReviewRequest["reason"] | null {
  const policy = services.forPlan(task).policy();
  const reviews = reviewsOf(execution);
  const kept = [...execution.steps.values()].some(({ result }) => result?.approved);
  if (reviews.at(-1)?.decision?.verdict === "approved") return "changed";
  if (policy.review === "land" || task.spec.review) return "review";
  // Work that goes straight into the person's folder has no merge to wait at.
  if (task.concerns.some(barsLanding) || (services.world.folder && flagsOf(policy, task).length > 0))
    return "protected";
  return reviews.length > 0 || kept ? "review" : null;
}
