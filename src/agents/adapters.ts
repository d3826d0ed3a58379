import type { Adapter } from "../ports/adapter.ts";
import { adapter as claude } from "./claude/index.ts";
import { adapter as codex } from "./codex/index.ts";
import { adapter as opencode } from "./opencode/index.ts";

/** The built-in agents, by the name that settings and backlogs use. */
export const ADAPTERS: ReadonlyMap<string, Adapter> = new Map<string, Adapter>([
  ["claude", claude],
  ["codex", codex],
  ["opencode", opencode],
]);
