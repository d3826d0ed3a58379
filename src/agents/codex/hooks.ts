import { createHash } from "node:crypto";
import * as z from "zod";
import type { Bridge } from "../../ports/adapter.ts";
import { HOOK_TIMEOUT_SECONDS, hookCommand, permissionAnswer, toolDenial } from "../hook-server.ts";
import { optional } from "../lenient.ts";

/** Each event, and how Codex spells it in its record of reviewed hooks. */
const EVENTS = {
  SessionStart: "session_start",
  SubagentStart: "subagent_start",
  PermissionRequest: "permission_request",
  PreToolUse: "pre_tool_use",
};

const optionalText = optional(z.string());

const hookSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string(),
  /** Set in a subagent. */
  agent_id: optionalText,
  model: optionalText,
  transcript_path: optionalText,
  tool_name: optionalText,
  tool_input: optional(z.object({ command: optionalText, path: optionalText })),
});

export type CodexHook = z.infer<typeof hookSchema>;
/** Null leaves Codex to do as it would with no hook. */
export type HookDecision = { behavior: "allow" } | { behavior: "deny"; message: string } | null;

/** Has `answer` called for each hook while Codex waits. Returns the options that set the hooks for one launch. */
export function serveHooks(bridge: Bridge, answer: (hook: CodexHook) => HookDecision): string[] {
  const command = hookCommand(bridge, "hooks", (input) => {
    const hook = hookSchema.safeParse(input).data;
    const decision = hook && answer(hook);
    if (!decision) return null;
    if (hook.hook_event_name === "PreToolUse" && decision.behavior === "deny") return toolDenial(decision.message);
    return permissionAnswer(decision);
  });
  return hookOptions(command);
}

/** Codex runs a hook only if it knows its hash. These vouch for whilly's own hooks alone, and are not saved. */
function hookOptions(command: string): string[] {
  const handler = `{type="command",command=${JSON.stringify(command)},timeout=${HOOK_TIMEOUT_SECONDS}}`;
  const reviewed = Object.values(EVENTS).map((event_name) => {
    // Codex hashes this JSON with its keys in order.
    const identity = { event_name, hooks: [{ async: false, command, timeout: HOOK_TIMEOUT_SECONDS, type: "command" }] };
    const hash = createHash("sha256").update(JSON.stringify(identity)).digest("hex");
    return `"/<session-flags>/config.toml:${event_name}:0:0"={trusted_hash="sha256:${hash}"}`;
  });
  return [
    "features.hooks=true",
    ...Object.keys(EVENTS).map((event) => `hooks.${event}=[{hooks=[${handler}]}]`),
    `hooks.state={${reviewed.join(",")}}`,
  ].flatMap((setting) => ["-c", setting]);
}
