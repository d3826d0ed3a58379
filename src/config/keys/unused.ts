import type { Topic } from "./setting.ts";

const idle = "unused";

/** Accepted, so that settings written for Python Whilly load as they are. */
export const UNUSED = {
  use_workspace: { kind: "boolean", meaning: "The landed branch does a plan workspace's job", idle },
  agent: {
    kind: "text",
    meaning: "A name to display. `agent_backend` chooses the agent.",
    mistakenFor: "agent_backend",
    idle,
  },
  handoff_timeout: { kind: "number", meaning: "A handoff stays open until it is answered", idle },
  heartbeat_interval: { kind: "number", meaning: "The panel redraws when something changes", idle },
  rich_dashboard: { kind: "boolean", meaning: "There is one panel", idle },
  suppress_dotenv_warning: { kind: "boolean", meaning: "A `.env` file gets no warning", idle },
  verify: { kind: "boolean", meaning: "`checks` says what is verified", mistakenFor: "checks", idle },
  web: { kind: "boolean", meaning: "There is no web page", idle },
} as const satisfies Topic;
