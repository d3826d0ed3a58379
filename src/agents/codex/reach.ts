import { homedir } from "node:os";
import { join } from "node:path";
import type { Reach } from "../../ports/sandbox.ts";

export function reach(): Reach {
  const folder = process.env.CODEX_HOME || join(homedir(), ".codex");
  return {
    folders: [folder],
    settings: ["AGENTS.md", "AGENTS.override.md", "hooks.json", "prompts", "rules"].map((name) => join(folder, name)),
    trust: [join(folder, "config.toml")],
    logins: [join(folder, "auth.json")],
    variables: /^(CODEX|OPENAI)_/,
    hosts: ["api.openai.com", "auth.openai.com", "chatgpt.com"],
  };
}
