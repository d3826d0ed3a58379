import * as z from "zod";
import { shellWord } from "../../core/text.ts";
import { HOOK_TIMEOUT_SECONDS, hookCommand } from "../hook-server.ts";
import { optional } from "../lenient.ts";
import { has } from "../versions.ts";
import { FEATURES } from "./features.ts";
import { toolInput } from "./shapes.ts";

const READ_HOOKS = ["SessionStart", "UserPromptSubmit", "Stop", "StopFailure"];
/** These only show that work goes on. Their input holds tool output, and is not kept. */
export const TOOL_HOOKS = ["PostToolUse", "PostToolUseFailure"];

/** One unknown hook name stops Claude Code at a dialog. */
export const interactiveHooks = (version: string): string[] => [
  ...READ_HOOKS,
  ...TOOL_HOOKS,
  ...(has(version, FEATURES.interruptHook) ? ["Interrupt"] : []),
];

/** Each hook appends one line to `log`. They run beside the user's own hooks. */
export function hookSettings(names: string[], log: string) {
  const print = (name: string) =>
    TOOL_HOOKS.includes(name) ? `cat >/dev/null; echo '{"hook_event_name":"${name}"}'` : `printf '%s\\n' "$(cat)"`;
  const entry = (name: string) => [{ hooks: [{ type: "command", command: `${print(name)} >> ${shellWord(log)}` }] }];
  return { disableAllHooks: false, hooks: Object.fromEntries(names.map((name) => [name, entry(name)])) };
}

/** A hook that Claude Code waits in for `answer`. */
export const answeringHook = (...serving: Parameters<typeof hookCommand>) => ({
  type: "command",
  command: hookCommand(...serving),
  timeout: HOOK_TIMEOUT_SECONDS,
});

/** A week, for a hook that waits for a person. */
export const HELD_HOOK_SECONDS = 7 * 24 * 3600;

const hookSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string().catch(""),
  /** Set in a subagent. */
  agent_id: optional(z.string()),
  transcript_path: optional(z.string()),
  prompt: z.string().catch(""),
  last_assistant_message: z.string().trim().catch(""),
  error: z.string().catch("unknown"),
  tool_name: z.string().catch("a tool"),
  tool_input: toolInput,
  background_tasks: z.array(z.object({ status: optional(z.string()), type: optional(z.string()) })).catch([]),
});

export type ClaudeHook = z.infer<typeof hookSchema>;

export const readHook = (json: unknown): ClaudeHook | undefined => hookSchema.safeParse(json).data;
