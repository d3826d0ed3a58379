import { allowedIn } from "./allowed.ts";
import { ci } from "./ci.ts";
import { cargo, go, gradle, maven } from "./compiled.ts";
import type { CheckSuggestion, Detector, Findings, Suggestion } from "./detector.ts";
import { evidenceIn } from "./evidence.ts";
import { make } from "./make.ts";
import { node } from "./node.ts";
import { detectProfile, type SuggestedProfile } from "./profile.ts";
import { python } from "./python.ts";

export type { Suggestion } from "./detector.ts";

/** make and CI come last, since they mostly wrap what the others find. */
const DETECTORS: Detector[] = [node, python, go, cargo, maven, gradle, make, ci];

/** Checks stop at the first failure, so the quick ones go first. */
const ORDER: CheckSuggestion["kind"][] = ["lint", "typecheck", "test"];

export interface Detected extends Findings {
  profile: SuggestedProfile | null;
  /** What an agent may run unasked where there is no sandbox. */
  allow: Suggestion[];
  /** What was passed over, and why. */
  notes: string[];
}

/** The checks and the set-up that the files at the top of a project speak for. It runs and writes nothing. */
export function detectProject(root: string): Detected {
  const notes = new Set<string>();
  const evidence = evidenceIn(root, notes);
  const checks: CheckSuggestion[] = [];
  const setup: Suggestion[] = [];
  for (const detect of DETECTORS) {
    const found = detect(evidence, checks);
    checks.push(...(found?.checks ?? []));
    setup.push(...(found?.setup ?? []));
  }
  const profile = detectProfile(evidence);
  return {
    profile,
    checks: ORDER.flatMap((kind) => checks.filter((check) => check.kind === kind)),
    setup,
    allow: allowedIn(evidence, checks),
    notes: [...notes],
  };
}
