import { homedir } from "node:os";
import { join } from "node:path";
import type { Reach } from "../../ports/sandbox.ts";

/** By the start of its key's variable, the hosts of each provider that needs no address in the settings. */
const PROVIDERS = {
  OPENCODE: ["opencode.ai", "models.dev"],
  ANTHROPIC: ["api.anthropic.com", "console.anthropic.com"],
  OPENAI: ["api.openai.com", "auth.openai.com", "chatgpt.com"],
  OPENROUTER: ["openrouter.ai"],
  GEMINI: ["generativelanguage.googleapis.com"],
  GOOGLE_GENERATIVE_AI: ["generativelanguage.googleapis.com"],
  DEEPSEEK: ["api.deepseek.com"],
  GROQ: ["api.groq.com"],
  MISTRAL: ["api.mistral.ai"],
  XAI: ["api.x.ai"],
};

const FILES = ["opencode.json", "opencode.jsonc"];
const SETTINGS = [...FILES, "config.json", "tui.json", "AGENTS.md"];
const FOLDERS = ["agent", "command", "plugin", "skill", "theme", "tool"].flatMap((name) => [name, `${name}s`]);

export function reach(root: string): Reach {
  const folder = (variable: string, usual: string) => join(process.env[variable] || join(homedir(), usual), "opencode");
  const [config, data] = [folder("XDG_CONFIG_HOME", ".config"), folder("XDG_DATA_HOME", ".local/share")];
  return {
    folders: [config, data, folder("XDG_STATE_HOME", ".local/state")],
    settings: [
      ...[...SETTINGS, ...FOLDERS].map((name) => join(config, name)),
      ...FILES.map((name) => join(root, name)),
      ...(process.env.OPENCODE_CONFIG ? [process.env.OPENCODE_CONFIG] : []),
    ],
    logins: [join(data, "auth.json")],
    variables: new RegExp(`^(${Object.keys(PROVIDERS).join("|")})_`),
    hosts: Object.values(PROVIDERS).flat(),
  };
}
