import * as z from "zod";
import { withNormalKeys } from "../system/json.ts";

// Each setting also accepts text, because that is all that a variable or a flag can hold.

const fromText = (convert: (text: string) => unknown) => (value: unknown) =>
  typeof value === "string" ? convert(value.trim()) : value;

function number(least: number, { whole = false } = {}) {
  const error = `should be a ${whole ? "whole " : ""}number, ${least} or more`;
  const schema = whole ? z.int({ error }) : z.number({ error });
  return z.preprocess(
    fromText((text) => (/^\d+(\.\d+)?$/.test(text) ? Number(text) : text)),
    schema.min(least, { error }),
  );
}

const BOOLEANS = new Map<string, boolean>([
  ...["1", "true", "yes", "on"].map((word) => [word, true] as const),
  ...["0", "false", "no", "off", ""].map((word) => [word, false] as const),
]);

const boolean = z.preprocess(
  (value) => BOOLEANS.get(String(value).trim().toLowerCase()) ?? value,
  z.boolean({ error: "should be true or false" }),
);

const text = z.string({ error: "should be text in quotes" }).trim().min(1, { error: "should not be empty" });

const optionalText = z.preprocess(
  fromText((value) => value || undefined),
  text.optional(),
);

/** One command, or a list; in a variable, the list is JSON. */
const commands = z.preprocess(
  fromText((value) => {
    if (!/^\[\s*["\]]/.test(value)) return value ? [value] : [];
    try {
      return JSON.parse(value);
    } catch {
      return [value]; // `[ "$A" = b ]` is a command too.
    }
  }),
  z.array(text, { error: 'should be a list of commands, such as ["npm test"]' }),
);

const autoMerge = z.preprocess(
  (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : String(value).trim().toLowerCase()),
  z.enum(["ask", "yes", "no"], { error: 'should be "ask", "yes" or "no"' }),
);

const choice = <const T extends [string, ...string[]]>(...words: T) =>
  z.preprocess(
    fromText((value) => value.toLowerCase()),
    z.enum(words, { error: `should be one of ${words.join(", ")}` }),
  );

const price = z.preprocess(
  withNormalKeys,
  z.strictObject(
    { input: number(0), output: number(0), cached_input: number(0).optional() },
    { error: "should be a table with only the keys input, output and cached_input" },
  ),
);

/** It is passed on a command line, so it may hold no password. */
const serverUrl = z
  .url({ protocol: /^https?$/, error: "should be an http or https URL" })
  .refine((url) => !url.includes("@"), { error: "should hold no login; set OPENCODE_SERVER_PASSWORD instead" });

export const DEFAULT_GUARDS = { max_cpu_percent: 80, max_memory_percent: 75, min_free_space_gb: 5 };

const COMMAND_SHAPE = 'should be a list of words, such as ["my-agent", "--file", "{prompt_file}"]';

const commandAgent = z.preprocess(
  withNormalKeys,
  z.strictObject(
    {
      command: z.array(z.string({ error: COMMAND_SHAPE }), { error: COMMAND_SHAPE }).min(1, { error: COMMAND_SHAPE }),
      interactive: boolean.default(false),
    },
    { error: "should be a table with only the keys command and interactive" },
  ),
);

export const settingsSchema = z.object({
  agent_backend: text.default("claude"),
  model: optionalText,
  agent_mode: choice("auto", "interactive", "headless").default("auto"),
  fallback_agent: optionalText,
  claude_bin: text.default("claude"),
  codex_bin: text.default("codex"),
  opencode_bin: text.default("opencode"),
  opencode_server_url: optionalText.pipe(serverUrl.optional()),
  permissions: choice("edits", "read", "all").optional(),
  allow: commands.default([]),
  claude_safe: boolean.optional(),
  opencode_safe: boolean.optional(),
  agents: z.record(z.string(), commandAgent, { error: "should hold tables, such as [agents.mine]" }).default({}),
  unit: choice("group", "task").optional(),
  tag: optionalText,
  optional_steps: boolean.default(false),
  only: commands
    .transform((lists) => lists.flatMap((ids) => ids.split(",").flatMap((id) => id.trim() || [])))
    .default([]),
  isolation: choice("worktree", "copy", "none").default("worktree"),
  max_parallel: number(1, { whole: true }).default(3),
  max_task_retries: number(0, { whole: true }).default(5),
  budget_usd: number(0).default(0),
  task_budget_usd: number(0).default(0),
  prices: z.record(z.string(), price, { error: 'should hold tables, such as [prices."gpt-5"]' }).default({}),
  timeout: number(0).default(0),
  max_iterations: number(0, { whole: true }).default(0),
  process_timeout_minutes: number(0).default(0),
  stall_minutes: number(0).default(15),
  resource_check_enabled: boolean.default(true),
  max_cpu_percent: number(0).default(DEFAULT_GUARDS.max_cpu_percent),
  max_memory_percent: number(0).default(DEFAULT_GUARDS.max_memory_percent),
  min_free_space_gb: number(0).default(DEFAULT_GUARDS.min_free_space_gb),
  setup: commands.default([]),
  setup_timeout: number(0).default(1800),
  checks: commands.default([]),
  verify_commands: commands.default([]),
  verify_timeout: number(0).default(600),
  auto_merge: autoMerge.default("ask"),
  headless: boolean.default(false),
  worktree_dir: optionalText,
  log_dir: text.default("whilly_logs"),
  state_file: text.default(".whilly_state.json"),
  log_ttl_days: number(0).default(14),
  verbose: boolean.default(false),
  trace_http: boolean.default(false),
  notify_bell: boolean.default(true),
  notify_desktop: boolean.default(true),
  voice: boolean.default(true),
  notify_command: optionalText,
  handoff_dir: text.default(".whilly/handoff"),
  use_tmux: boolean.default(true),
  tmux_socket: optionalText,
  layout: text.default("grid"),
});

export type Settings = z.output<typeof settingsSchema>;
export type SettingKey = keyof Settings;
export type CommandAgentSettings = z.output<typeof commandAgent>;
