import type { Sealed, Workspace } from "../api/workspace.ts";
import type { StepResult } from "../core/pipeline.ts";
import { listed } from "../core/text.ts";

/** Commits the work as it stands. Work that cannot land whole is sent back instead. */
export async function seal(workspace: Workspace, message?: string): Promise<Sealed | StepResult> {
  const sendBack = (summary: string, fix: string): StepResult => ({
    outcome: "fail",
    summary,
    output: `It cannot land: ${summary}. ${fix}`,
  });
  const marked = workspace.unresolved();
  if (marked.length > 0) return sendBack(`conflict markers are still in ${listed(marked)}`, "Resolve each conflict.");
  const work = await workspace.seal(message);
  if (work.foreignWork.length === 0) return work;
  return sendBack(
    `${listed(work.foreignWork)} is a repository of its own, with changes that exist only in this worktree`,
    "Only this repository's own files can land. Make them ordinary files here, or report that a person must decide.",
  );
}

/** A check can pass here thanks to a file that the commit lacks, so the agent is told of them with any failure. */
export const strayNote = ({ strays }: Sealed): string =>
  strays.length === 0
    ? ""
    : `\n\nThese files are in your worktree but not in your commit: ${listed(strays)}. If one belongs there, git add it.`;
