import type { Sha } from "../core/events.ts";
import type { Git } from "../ports/git.ts";

/** Whether `commit` is `tip` or comes before it. One that git no longer has does neither. */
export async function contains(git: Git, tip: Sha, commit: Sha | null): Promise<boolean> {
  if (commit === null || commit === tip) return commit === tip;
  const orGone = async (error: unknown) => ((await git.hasCommit(commit)) ? Promise.reject(error) : null);
  return (await git.mergeBase(commit, tip).catch(orGone)) === commit;
}

/** Makes the change from one commit to another in this tree. Neither need be an ancestor of anything. */
export async function applyChange(git: Git, tree: Sha, from: Sha, to: Sha): ReturnType<Git["mergeTrees"]> {
  // Before 2.40 git cannot be told a merge's base, so both sides are made children of it.
  const ours = await git.commitTree(tree, [from], "Now\n");
  const theirs = await git.commitTree(await git.treeOf(to), [from], "Changed\n");
  return git.mergeTrees(ours, theirs);
}

/**
 * What to merge with work that stands on `base`, to bring it to `tip`. If history has been rewritten so that `tip`
 * lacks `base`, a plain merge would take the old commits for part of the work. A bridge from `base` leaves them out.
 */
export async function bridged(git: Git, tip: Sha, base: Sha): Promise<Sha> {
  if (await contains(git, tip, base)) return tip;
  return git.commitTree(await git.treeOf(tip), [base, tip], "Follow the rewritten base\n");
}
