// The person's own pre-commit and commit-msg hooks. They run as checks do, in a clean room, where a task cannot have
// changed them and what they rewrite is taken up.

import { join } from "node:path";
import { message } from "../core/messages/index.ts";
import { shortHash } from "../core/names.ts";
import type { TaskState } from "../core/state.ts";
import type { Check } from "../core/task.ts";
import { fenced, oneLine, shellWord, shorten } from "../core/text.ts";
import type { Job } from "../ports/job.ts";
import type { Failure } from "../ports/step.ts";
import { NotItsFault } from "../ports/step.ts";
import type { Sealed } from "../ports/workspace.ts";
import type { PlanServices, Services } from "../workspaces/services.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { runChecks, setupFailure, termsOfChecks } from "./checks.ts";
import { asksAgent, commitMessage, draftMessage, withoutOwnTrailers } from "./commit-message.ts";

export const PRE_COMMIT = "pre-commit hook";
export const COMMIT_MSG = "commit-msg hook";

/** A hook looks at what is staged, so for its length the room's commit is staged on its base. */
const asCheck = (name: string, ...argv: string[]): Check => ({
  name,
  source: "hook",
  command:
    'at=$(git rev-parse HEAD) && git reset --quiet --soft "$WHILLY_BASE_SHA" && ' +
    `GIT_EDITOR=: ${argv.map(shellWord).join(" ")}; code=$?; git reset --quiet --soft "$at"; exit $code`,
});

async function hooksOf({ world, settings }: Services) {
  return settings.commit_hooks && !world.folder ? world.git.hooks() : { preCommit: null, commitMsg: null };
}

/** Puts a message to the commit-msg hook, after the `others`. Returns it as the hook has left it, or the failure. */
async function throughHooks(
  { world, places }: Services,
  hook: string | null,
  message: string,
  others: Check[],
  run: (checks: Check[]) => Promise<Failure | null>,
): Promise<string | Failure> {
  const folder = join(places.run, `${shortHash(message, 12)}.hook`);
  const file = join(folder, "COMMIT_EDITMSG");
  // After a restart it may hold what the hook has made of it.
  if (hook && world.disk.read(file) === null) world.disk.write(file, message);
  const failure = await run([...others, ...(hook ? [{ ...asCheck(COMMIT_MSG, hook, file), writes: [folder] }] : [])]);
  if (failure) return failure;
  const left = world.disk.read(file) ?? message;
  world.disk.remove(folder);
  return left;
}

/** `StepContext.runHooks`. */
export async function runHooks(
  services: PlanServices,
  workspaces: Workspaces,
  job: Job,
  task: TaskState,
  work: Sealed,
): Promise<Failure | null> {
  const { world, settings, policy } = services;
  const { preCommit, commitMsg } = await hooksOf(services);
  if (!preCommit && !commitMsg) return null;
  const isEmpty = work.tree === (await world.git.treeOf(work.base));
  const given = await draftMessage(services, task, work);
  const passed = task.execution?.hooksPassed;
  const isKnown = passed?.tree === work.tree;
  if ((isEmpty && !policy().ticksLand) || (isKnown && passed.given === given)) return null;

  const { commit, base } = work;
  const terms = { ...termsOfChecks(settings), key: `hooks ${shortHash(commit + given)}`, commit, reruns: 0 };
  const first = preCommit && !isEmpty && !isKnown ? [asCheck(PRE_COMMIT, preCommit)] : [];
  const result = await throughHooks(services, commitMsg, commitMessage(task, given), first, (checks) =>
    workspaces
      .inCleanRoom(job, { commit, base, adoptable: true }, (room) => runChecks(room, checks, terms))
      .catch(setupFailure),
  );
  if (typeof result === "string") {
    job.record({ type: "hooks_passed", tree: work.tree, given, message: withoutOwnTrailers(result) || given });
    return null;
  }
  if (result.run?.check.name !== COMMIT_MSG) return result;
  if (!asksAgent(settings.commit_template))
    throw new NotItsFault(
      message("template_refused", { check: COMMIT_MSG, own: false, said: shorten(oneLine(result.output), 600) }),
    );
  const fix =
    "Give a message that it takes, in a `commit` XML element in your report. The work itself needs no change.";
  return { ...result, output: `${result.output}\n\nThe message was:\n\n${fenced(given)}\n\n${fix}` };
}

/** The message of a commit that is no task's, as the commit-msg hook leaves it, or the hook's refusal. */
export async function vetMessage(
  services: Services,
  text: string,
  run: (checks: Check[]) => Promise<Failure | null>,
): Promise<string | Failure> {
  return throughHooks(services, (await hooksOf(services)).commitMsg, text, [], run);
}

/** The message for the task's work, as the hooks have left it. */
export const messageFor = async (services: Services, task: TaskState, work: Sealed, approver?: string) =>
  services.world.redact(
    commitMessage(task, task.execution?.hooksPassed?.message ?? (await draftMessage(services, task, work)), {
      approver,
    }),
  );
