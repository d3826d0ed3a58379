import { ServiceError, UserError } from "../core/errors.ts";
import { QUICK_JOBS } from "../core/names.ts";
import { PLAN_PULL_TASK } from "../core/pull.ts";
import { planAt, tasksOf, unmerged } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import type { TaskSpec } from "../core/task.ts";
import { ISOLATIONS } from "../core/task.ts";
import { listed } from "../core/text.ts";
import { hasRemoteFor } from "../git/remote.ts";
import { openGit } from "../git/repository.ts";
import { SignerFailed } from "../ports/git.ts";

import { githubHub } from "../trackers/github/hub.ts";
import type { Project } from "./project.ts";

/** Finds what would keep this plan's work from being delivered in the way that is asked, before any is paid for. */
export async function checkDelivery(project: Project, path: string, state: State): Promise<void> {
  if (path === QUICK_JOBS) return;
  const { root, settings, warnings, pipelineFile } = project;
  const per = project.policy().pr?.per ?? "off";
  const plan = planAt(state, path);
  const was = plan?.policy?.pr?.per ?? "off";
  // A task keeps the pipeline that it started with, and a task's own pull request must hold no other's work.
  const isBound = (per === "task") !== (was === "task") || (was === "plan" && per === "off");
  const bound = (plan && isBound ? tasksOf(plan) : []).filter(
    (it) => it.execution && (was !== "plan" || per === "task" || it.task === PLAN_PULL_TASK),
  );
  const open = [...bound, ...(plan && per === "task" && was !== "task" ? unmerged(plan) : [])].map(({ task }) => task);
  if (open.length > 0) {
    throw new UserError(
      `${path} last ran with pr = "${was}", and ${listed(open)} must be finished and merged in that way first. Go on with: whilly resume --pr ${was}`,
    );
  }
  if (per === "off") return;
  if (settings.pr === "plan" && per === "task")
    throw new UserError(
      `${pipelineFile} opens a pull request for each task, so pr cannot be "plan". Change one of them.`,
    );
  if (!ISOLATIONS[settings.isolation].hasBaseBranch)
    throw new UserError(`Pull requests need isolation = "worktree", and it is "${settings.isolation}".`);
  await checkSigner(root);
  try {
    await githubHub(root, settings).preflight();
  } catch (error) {
    if (!(error instanceof ServiceError) || error.kind !== "outage") throw error;
    warnings.push(`${error.fact} Pull requests wait for it.`);
  }
}

/** A ticket that is recorded as another repository's is never worked on here. */
export async function checkRepos(root: string, path: string, open: TaskSpec[]): Promise<void> {
  for (const [repo, id] of new Map(open.map((spec) => [spec.repo, spec.id]))) {
    if (!repo || (await hasRemoteFor(root, repo))) continue;
    throw new UserError(
      `${path}: task "${id}" is for ${repo}, which is no remote of this repository. Run it in a clone of that, or delete its repo_target_id.`,
    );
  }
}

/** What has been pushed cannot be signed afterwards. */
async function checkSigner(root: string): Promise<void> {
  const git = openGit(root);
  try {
    if (await git.signs()) await git.commitTree("HEAD^{tree}", [], "A trial of the signer\n", { sign: true });
  } catch (error) {
    if (!(error instanceof SignerFailed)) throw error;
    throw new UserError(`git is set to sign commits, and cannot (${error.message}). Unlock your key first.`);
  }
}
