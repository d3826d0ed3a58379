import type { Topic } from "./setting.ts";

const idle = "unbuilt";

export const PLANNING = {
  decompose_every: { kind: "count", default: 0, meaning: "Attempts between splits of large tasks; 0 is never", idle },
  orchestrator: {
    kind: ["file", "llm"],
    default: "file",
    meaning: "`llm` asks a model which tasks may run together",
    idle,
  },
  claude_timeout: { kind: "number", default: 1800, meaning: "Seconds for a call that writes a PRD", idle },
} as const satisfies Topic;
