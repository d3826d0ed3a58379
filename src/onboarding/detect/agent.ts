import type { Settings } from "../../config/schema.ts";
import { findProgram } from "../../system/exec.ts";
import { evidenceIn } from "./evidence.ts";

/** In order of preference. */
const AGENTS = ["claude", "codex", "opencode"] as const;
type Name = (typeof AGENTS)[number];

/** The most telling first: many agents read AGENTS.md. */
const HINTS: [file: string, agents: Name[]][] = [
  ["opencode.json", ["opencode"]],
  ["opencode.jsonc", ["opencode"]],
  ["CLAUDE.md", ["claude"]],
  ["AGENTS.md", ["codex", "opencode"]],
];

export interface DetectedAgent {
  name: string;
  /** The file that chose it over the others. */
  hint: string | null;
  /** The others that are installed. */
  others: string[];
}

/** Which built-in agent to use, of those that are installed; null if none is. It runs none of them. */
export function detectAgent(root: string, bins: Pick<Settings, `${Name}_bin`>): DetectedAgent | null {
  const installed = AGENTS.filter((name) => findProgram(bins[`${name}_bin`], root));
  const evidence = evidenceIn(root, new Set());
  const [hinted] = HINTS.filter(([file]) => installed.length > 1 && evidence.first(file)).flatMap(([file, names]) =>
    names.filter((name) => installed.includes(name)).map((name) => ({ name, file })),
  );
  const name = hinted?.name ?? installed[0];
  return name ? { name, hint: hinted?.file ?? null, others: installed.filter((other) => other !== name) } : null;
}
