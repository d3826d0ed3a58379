import type { ScratchProject } from "../../workspaces/scratch/copy.ts";
import { ScratchCopy } from "../../workspaces/scratch/copy.ts";
import { type CleanVerdict, kept, thing } from "./verdict.ts";

/** The copies of `whilly try`, and of a trial of the base. One that was abandoned may still have processes. */
export async function cleanScratchCopies(project: ScratchProject, dryRun: boolean): Promise<CleanVerdict[]> {
  const verdicts: CleanVerdict[] = [];
  for (const copy of ScratchCopy.all(project)) {
    const what = thing("copy", { name: copy.what, path: copy.path });
    if (copy.standing === "open") {
      verdicts.push(kept(what, "someone is trying it", { ...copy.byHand, remove: null }));
      continue;
    }
    const reason = await (dryRun ? copy.work() : copy.close());
    verdicts.push(reason ? kept(what, reason, copy.byHand) : what);
  }
  return verdicts;
}
