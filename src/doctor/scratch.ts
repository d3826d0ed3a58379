import type { ScratchProject } from "../workspaces/scratch/copy.ts";
import { ScratchCopy } from "../workspaces/scratch/copy.ts";
import { type Finding, finding, ok, warning } from "./note.ts";

export async function examineScratchCopies(project: ScratchProject): Promise<Finding[]> {
  return (await Promise.all(ScratchCopy.all(project).map(examine))).flat();
}

async function examine(copy: ScratchCopy): Promise<Finding[]> {
  const { standing } = copy;
  const it = `The copy of ${copy.what} in ${copy.path}`;
  if (standing === "discarded") return [];
  if (standing === "open") return [ok("copy_open", `${it} is being tried, on port ${copy.port}`)];
  const work = await copy.work();
  if (standing === "abandoned") {
    const text = `${it} was left by a whilly that was killed, and its commands may still be running.`;
    return [finding("copy_abandoned", work ? `${text} It will be kept, because ${work}.` : text, "whilly clean")];
  }
  return [
    work
      ? warning("copy_kept", `${it} is kept, because ${work}.`, copy.byHand.look)
      : warning("copy_kept", `${it} was kept, but no longer holds any change.`, "whilly clean"),
  ];
}
