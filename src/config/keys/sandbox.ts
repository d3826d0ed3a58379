import type { Topic } from "./setting.ts";

export const SANDBOX = {
  sandbox: {
    kind: "boolean",
    default: false,
    meaning:
      '[Confines](../guides/sandbox.md) agents, set-up, checks and hooks. `permissions = "auto"` turns it on too.',
    flag: ["--sandbox", "confine agents, set-up, checks and hooks to their task"],
  },
  sandbox_hosts: {
    kind: "hosts",
    example: '["github.com", "*.example.com", "127.0.0.1:5432"]',
    meaning: "Hosts that a sandbox may reach, besides the agent's model and the package registries",
  },
  sandbox_env: { kind: "ids", example: '["NPM_TOKEN"]', meaning: "Variables with secrets that a sandbox gets" },
  sandbox_read: {
    kind: "commands",
    example: '["~/datasets"]',
    meaning: "More files and folders that a sandbox may read",
  },
  sandbox_write: {
    kind: "commands",
    example: '["~/.ccache"]',
    meaning: "More files and folders that a sandbox may write",
  },
  sandbox_command: {
    kind: "commands",
    example: '["podman", "run", "--rm", "-i", "{tty}", "{mounts}", "--workdir={cwd}", "my-image"]',
    meaning:
      "The words that start [a container of your own](../guides/sandbox.md#a-container-of-your-own) as the sandbox",
  },
} as const satisfies Topic;

/** The settings that change what a sandbox holds back. */
export const SANDBOX_LISTS = [
  "sandbox_hosts",
  "sandbox_env",
  "sandbox_read",
  "sandbox_write",
  "sandbox_command",
] as const;
