import type { Topic } from "./setting.ts";

export const TERMINAL = {
  headless: {
    kind: "boolean",
    default: false,
    meaning: "Run in the foreground and print JSON lines, as `--headless` does for one run",
  },
  use_tmux: { kind: "boolean", default: true, meaning: "False runs agents under node-pty" },
  tmux_socket: {
    kind: "text",
    unset: "the server you are in, or tmux's default",
    example: '"whilly"',
    meaning: "The tmux server, by socket name or path",
    flag: ["--tmux-socket <name>", "use another tmux server, by socket name or path"],
  },
  layout: {
    kind: "text",
    default: "grid",
    meaning: "`grid`, `focus`, `windows`, or [your own](../guides/running.md#layouts)",
    flag: ["--layout <name>", "grid, focus, windows, or a .toml file"],
  },
  dev: {
    kind: "text",
    unset: "a shell",
    example: '"npm run dev -- --port $PORT"',
    meaning:
      "The command line that [`whilly try`](../guides/merging.md#trying-the-work) runs. It gets `PORT` and `WHILLY_PORT`.",
  },
} as const satisfies Topic;

export const RECORDS = {
  log_dir: { kind: "text", default: "whilly_logs", meaning: "Where [logs and reports](logs.md) are kept" },
  log_ttl_days: {
    kind: "number",
    default: 14,
    meaning: "Days after which a finished task's logs are deleted; 0 is never",
  },
  max_log_mb: {
    kind: "positive",
    default: 32,
    meaning: "The most that one [log](logs.md#the-cap) holds. Past it, the middle is left out.",
  },
  verbose: {
    kind: "boolean",
    default: false,
    meaning: "Every journal event in `whilly.log`, and `ANTHROPIC_LOG=info` for agents",
    flag: ["-v, --verbose", "log every journal event, and the agents' API calls"],
  },
  trace_http: {
    kind: "boolean",
    default: false,
    meaning: "As `verbose`, with `ANTHROPIC_LOG=debug`, which prints HTTP headers too",
    flag: ["--trace", "log the agents' HTTP calls and headers, which can hold secrets"],
  },
  notify_bell: {
    kind: "boolean",
    default: true,
    meaning: "Ring the terminal's bell; see [Notifications](../guides/overnight.md#notifications)",
  },
  notify_desktop: { kind: "boolean", default: true, meaning: "Show desktop notifications" },
  voice: { kind: "boolean", default: true, meaning: "On macOS, say notifications aloud" },
  notify_command: {
    kind: "text",
    example: '"./notify.sh"',
    meaning: "A command line that gets each notification as JSON on stdin",
  },
} as const satisfies Topic;
