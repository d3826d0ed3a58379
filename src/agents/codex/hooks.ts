import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Bridge } from "../../api/adapter.ts";
import { shellWord } from "../../core/text.ts";
import { disk } from "../../system/disk.ts";

/** Each event, and how Codex spells it in its record of reviewed hooks. */
const EVENTS = {
  SessionStart: "session_start",
  SubagentStart: "subagent_start",
  PermissionRequest: "permission_request",
};
const TIMEOUT_SECONDS = 60;

/** Posts the hook's input, then waits for the answer and prints it. */
const SCRIPT = `cd "$(dirname "$0")" || exit 0
printf '{"pid":%s,"hook":%s}\\n' $$ "$(cat)" >> requests.jsonl
until [ -e "answer.$$" ]; do [ -e requests.jsonl ] || exit 0; sleep 0.02; done
cat "answer.$$"
rm "answer.$$"
`;

const optionalText = z.string().optional().catch(undefined);

const hookSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string(),
  /** Set in a subagent. */
  agent_id: optionalText,
  transcript_path: optionalText,
  tool_name: optionalText,
  tool_input: z.object({ command: optionalText }).optional().catch(undefined),
});
const requestSchema = z.object({ pid: z.int(), hook: hookSchema.nullable().catch(null) });

export type Hook = z.infer<typeof hookSchema>;
/** Null leaves Codex to do as it would with no hook. */
export type Decision = { behavior: "allow" } | { behavior: "deny"; message: string } | null;

/** Has `answer` called for each hook while Codex waits. Returns the options that set the hooks for one launch. */
export function serveHooks(bridge: Bridge, answer: (hook: Hook) => Decision): string[] {
  const folder = join(bridge.folder, "hooks");
  const [script, requests] = [join(folder, "hook.sh"), join(folder, "requests.jsonl")];
  fs.rmSync(folder, { recursive: true, force: true });
  disk.write(script, SCRIPT);
  disk.write(requests, "");
  bridge.follow(requests, (json) => {
    const request = requestSchema.safeParse(json).data;
    if (!request) return;
    const decision = request.hook && answer(request.hook);
    const output = { hookSpecificOutput: { hookEventName: "PermissionRequest", decision } };
    disk.write(join(folder, `answer.${request.pid}`), decision ? JSON.stringify(output) : "");
  });
  return hookOptions(`sh ${shellWord(script)}`);
}

/** Codex runs a hook only if it knows its hash. These vouch for whilly's own hooks alone, and are not saved. */
function hookOptions(command: string): string[] {
  const handler = `{type="command",command=${JSON.stringify(command)},timeout=${TIMEOUT_SECONDS}}`;
  const reviewed = Object.values(EVENTS).map((event_name) => {
    // Codex hashes this JSON with its keys in order.
    const identity = { event_name, hooks: [{ async: false, command, timeout: TIMEOUT_SECONDS, type: "command" }] };
    const hash = createHash("sha256").update(JSON.stringify(identity)).digest("hex");
    return `"/<session-flags>/config.toml:${event_name}:0:0"={trusted_hash="sha256:${hash}"}`;
  });
  return [
    "features.hooks=true",
    ...Object.keys(EVENTS).map((event) => `hooks.${event}=[{hooks=[${handler}]}]`),
    `hooks.state={${reviewed.join(",")}}`,
  ].flatMap((setting) => ["-c", setting]);
}
