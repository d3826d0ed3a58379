import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Permissions } from "../api/adapter.ts";
import { orIfBadInput, UserError } from "../core/errors.ts";
import type { Check, TaskSpec } from "../core/task.ts";
import { shorten } from "../core/text.ts";
import { normalKey } from "../system/json.ts";
import { readTextFile } from "../system/text-file.ts";
import { type SettingKey, type Settings, settingsSchema } from "./schema.ts";
import { parseToml } from "./toml.ts";

const FILE = "whilly.toml";
const KEYS = Object.keys(settingsSchema.shape) as SettingKey[];

/** Variables that give a setting without the `WHILLY_` prefix. The prefixed one wins. */
const OTHER_NAMES: Partial<Record<SettingKey, string[]>> = {
  claude_bin: ["WHILETRUE_CLAUDE_BIN", "CLAUDE_BIN"],
  codex_bin: ["WHILETRUE_CODEX_BIN", "CODEX_BIN"],
  opencode_bin: ["WHILETRUE_OPENCODE_BIN", "OPENCODE_BIN"],
  opencode_server_url: ["OPENCODE_SERVER_URL"],
  claude_safe: ["CLAUDE_SAFE"],
  opencode_safe: ["OPENCODE_SAFE"],
};

const FLAG_NAMES: Partial<Record<SettingKey, string>> = {
  agent_backend: "agent",
  verify_commands: "verify-command",
  trace_http: "trace",
  optional_steps: "optional",
};

const flagName = (key: SettingKey): string => `--${FLAG_NAMES[key] ?? key.replaceAll("_", "-")}`;

interface Given {
  key: string;
  value: unknown;
  /** Where it was given, for messages. */
  origin: string;
}

/** The last to give a setting wins: defaults, `whilly.toml`, the environment, flags. */
export function loadSettings(
  root: string,
  flags: Record<string, unknown>,
  env: NodeJS.ProcessEnv = process.env,
): { settings: Settings; warnings: string[] } {
  const given = [
    ...fromFile(root),
    ...fromEnvironment(env),
    ...Object.entries(flags).map(([key, value]) => ({ key, value, origin: flagName(key as SettingKey) })),
  ];
  const known = given.filter(({ key }) => KEYS.includes(key as SettingKey));
  for (const setting of known) validate(setting);
  return {
    settings: settingsSchema.parse(Object.fromEntries(known.map(({ key, value }) => [key, value]))),
    warnings: given.filter((setting) => !known.includes(setting)).map(describeUnknown),
  };
}

/** Settings that have been broken since a run began must not keep a person from watching it. */
export const settingsForViewers = (root: string, flags: Record<string, unknown>): Settings =>
  orIfBadInput(() => loadSettings(root, flags).settings, settingsSchema.parse({}));

/** `permissions` if it is set, else what this agent's own `*_SAFE` switch from Python Whilly stands for. */
export function permissionsOf(settings: Settings, agent: string): Permissions {
  const safe = { claude: settings.claude_safe, opencode: settings.opencode_safe }[agent];
  return settings.permissions ?? (safe === false ? "all" : "edits");
}

/** A model's id means nothing to another agent, so it goes only to the one that it was chosen for. */
export function modelFor({ agent_backend, model }: Settings, task: TaskSpec, agent: string): string | null {
  const isFor = (name: string) => name.toLowerCase() === agent;
  return (isFor(task.agent ?? agent_backend) && task.model) || (isFor(agent_backend) && model) || null;
}

/** The required checks: `checks`, then each `--verify-command NAME=CMD`. */
export function checksOf(settings: Settings): Check[] {
  const named = settings.verify_commands.map((entry) => {
    const [, name, command] = /^([^=]*?)\s*=\s*(.*)$/s.exec(entry) ?? [];
    if (name && command) return { name, command };
    throw new UserError(`--verify-command "${entry}" should be NAME=CMD, such as --verify-command unit="npm test".`);
  });
  return [...settings.checks.map((command) => ({ name: command, command })), ...named];
}

function fromFile(root: string): Given[] {
  const path = join(root, FILE);
  if (!existsSync(path)) return [];
  const { text } = readTextFile(path, FILE);
  const lines = text.split("\n").map((line) => /^[\s["']*([\w-]+)/.exec(line)?.[1]);
  return Object.entries(parseToml(text, FILE)).map(([spelt, value]) => {
    const line = lines.indexOf(spelt) + 1;
    return { key: normalKey(spelt), value, origin: `${FILE}${line ? `:${line}` : ""}: ${spelt}` };
  });
}

function fromEnvironment(env: NodeJS.ProcessEnv): Given[] {
  return KEYS.filter((key) => key !== "agents" && key !== "prices").flatMap((key) =>
    [...(OTHER_NAMES[key] ?? []), `WHILLY_${key.toUpperCase()}`].flatMap((name) =>
      env[name] ? [{ key, value: env[name], origin: name }] : [],
    ),
  );
}

function validate({ key, value, origin }: Given): void {
  const issue = settingsSchema.shape[key as SettingKey].safeParse(value).error?.issues[0];
  if (!issue) return;
  const place = [origin, ...issue.path.map(String)].join(".");
  if (issue.code === "unrecognized_keys") {
    const fix = "A setting for the whole run goes above the first [table].";
    throw new UserError(`${place} ${issue.message}, but has ${issue.keys.join(", ")}. ${fix}`);
  }
  const actual =
    typeof value === "object" || /:\/\/.*@/.test(String(value)) ? "" : `, not ${shorten(JSON.stringify(value), 60)}`;
  throw new UserError(`${place} ${issue.message}${actual}.`);
}

function describeUnknown({ key, origin }: Given): string {
  const near = KEYS.find((known) => known.startsWith(key) || key.startsWith(known));
  return `${origin} is not a setting of this version, and is ignored.${near ? ` Did you mean ${near}?` : ""}`;
}
