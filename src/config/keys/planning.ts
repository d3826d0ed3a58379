import type { Topic } from "./setting.ts";

export const PLANNING = {
  gate: {
    kind: ["off", "warn", "strict", "model"],
    default: "warn",
    meaning: "The [Decision Gate](../guides/planning.md#the-decision-gate): `off`, `warn`, `strict` or `model`",
    flag: ["--gate <level>", "off, warn, strict or model: what happens to a task that is not ready"],
  },
  gate_model: {
    kind: "text",
    unset: "`haiku` for Claude Code, else `model`",
    example: '"haiku"',
    meaning: "The gate's model",
  },
  gate_label: { kind: "text", default: "needs-clarification", meaning: "The label that a refused GitHub issue gets" },
  decompose_every: {
    kind: "count",
    default: 0,
    meaning:
      "Above 0, whilly [splits](../guides/planning.md#splitting) each task that is oversized or runs out of attempts",
  },
  orchestrator: {
    kind: ["file", "llm"],
    default: "file",
    meaning: "`llm` has an agent [predict key files](../guides/planning.md#the-orchestrator) and write contracts",
  },
  claude_timeout: {
    kind: "number",
    default: 1800,
    meaning: "Seconds for any agent to answer a question; 0 is no limit",
  },
  prompts_dir: { kind: "text", default: "whilly-prompts", meaning: "Where your own versions of the prompts are" },
} as const satisfies Topic;
