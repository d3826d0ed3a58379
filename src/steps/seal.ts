import type { Sealed, Workspace } from "../api/workspace.ts";
import type { StepResult } from "../core/pipeline.ts";
import { listed } from "../core/text.ts";

/** Commits the work as it stands. Work with conflict markers in it is sent back instead. */
export async function seal(workspace: Workspace): Promise<Sealed | StepResult> {
  const files = workspace.unresolved();
  if (files.length === 0) return workspace.seal();
  const summary = `conflict markers are still in ${listed(files)}`;
  return { outcome: "fail", summary, output: `The merge is not finished: ${summary}. Resolve each conflict.` };
}

/** A check can pass here thanks to a file that the commit lacks, so the agent is told of them with any failure. */
export const strayNote = ({ strays }: Sealed): string =>
  strays.length === 0
    ? ""
    : `\n\nThese files are in your worktree but not in your commit: ${listed(strays)}. If one belongs there, git add it.`;
