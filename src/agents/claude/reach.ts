import { homedir } from "node:os";
import { join } from "node:path";
import type { Reach } from "../../ports/sandbox.ts";
import { configFolder } from "./user-files.ts";

const SETTINGS = [
  ...["settings.json", "settings.local.json", "keybindings.json", "CLAUDE.md"],
  ...["agents", "commands", "hooks", "output-styles", "plugins", "rules", "skills"],
];

export function reach(): Reach {
  const { env } = process;
  const folder = configFolder();
  const [aws, google] = [env.AWS_REGION ?? "us-east-1", env.CLOUD_ML_REGION ?? "us-east5"];
  return {
    folders: [folder],
    // Its records there are named by pid, and each sandbox counts those from 1.
    fleeting: [join(folder, "sessions")],
    settings: SETTINGS.map((name) => join(folder, name)),
    trust: [join(env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json")],
    logins: [join(folder, ".credentials.json")],
    variables: env.CLAUDE_CODE_USE_BEDROCK ? /^(ANTHROPIC|CLAUDE|AWS)_/ : /^(ANTHROPIC|CLAUDE)_/,
    hosts: [
      ...["api.anthropic.com", "console.anthropic.com", "platform.claude.com", "claude.ai"],
      ...(env.CLAUDE_CODE_USE_BEDROCK ? ["bedrock", "bedrock-runtime"].map((it) => `${it}.${aws}.amazonaws.com`) : []),
      ...(env.CLAUDE_CODE_USE_VERTEX
        ? [`${google}-aiplatform`, "aiplatform", "oauth2"].map((name) => `${name}.googleapis.com`)
        : []),
    ],
  };
}
