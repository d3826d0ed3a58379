import { shellWord } from "../../core/text.ts";
import type { Git } from "../../ports/git.ts";
import { type CleanVerdict, kept, thing } from "./verdict.ts";

export interface CleanOptions {
  dryRun: boolean;
  dropKept?: boolean;
}

/** What did not land and has a ref of its own. It goes only when the person says so. */
export async function cleanKeptWork(git: Git, { dryRun, dropKept }: CleanOptions): Promise<CleanVerdict[]> {
  const verdicts: CleanVerdict[] = [];
  for (const { ref, subject } of await git.keptRefs()) {
    const what = thing("ref", { branch: ref });
    const byHand = { look: `git show ${shellWord(ref)}`, remove: `git update-ref -d ${shellWord(ref)}` };
    if (dropKept && !dryRun) await git.dropKept(ref);
    verdicts.push(dropKept ? what : kept(what, `${subject}; whilly clean --drop-kept drops all such refs`, byHand));
  }
  return verdicts;
}
