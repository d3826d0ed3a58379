import type { Branches } from "./branches.ts";
import type { LandingRecord } from "./landings.ts";

/** A landing, held against git. */
export interface Landed extends LandingRecord {
  /** Where its commit is now; null if it made none. */
  on: "base" | "landed" | "neither" | null;
  /** The event which says that every required check passed on its tree. */
  proofSeq: number | null;
}

export function settle(records: LandingRecord[], { found }: Branches): Landed[] {
  return records.flatMap((record) => {
    const { landing, required, proofs } = record;
    const inGit = found.get(landing.commit ?? "");
    const on = found.get(record.copies.at(-1) ?? "")?.on ?? inGit?.on;
    if (!record.confirmed && !on) return [];
    // With no commit to read a tree from, the journal's word is all there is.
    const proof = proofs.findLast(
      ({ tree, commands }) =>
        (!inGit || tree === (landing.checkedAs ?? inGit).tree) && required.every((line) => commands.includes(line)),
    );
    return {
      ...record,
      on: landing.commit === null ? null : (on ?? "neither"),
      proofSeq: (landing.verified && proof?.seq) || null,
    };
  });
}
