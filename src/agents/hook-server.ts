import fs from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { shellWord } from "../core/text.ts";
import type { Bridge } from "../ports/adapter.ts";
import { disk } from "../system/disk.ts";
import { readJson } from "../system/json.ts";

/** The script gives up long before this. An agent takes a hook that it has to end as having no objection. */
export const HOOK_TIMEOUT_SECONDS = 600;

/**
 * Posts the hook's input, then waits for the answer and prints it: for a minute or so, or for as long as it is held.
 * Exit code 2 is a refusal.
 */
const SCRIPT = `cd "$(dirname "$0")" && cat > "request.$$" && echo $$ >> requests || exit 2
waits=0
until [ -e "answer.$$" ]; do
  [ -e "held.$$" ] && sleep 0.2 && continue
  [ $((waits += 1)) -lt 3000 ] && [ -e requests ] || { echo "whilly did not answer" >&2; exit 2; }
  sleep 0.02
done
cat "answer.$$"
rm -f "held.$$" "answer.$$"
`;

type Output = object | null;

/**
 * Returns a command for hooks. The agent waits in it while `answer` turns the hook's input into its output, if any. A
 * promise holds the hook for as long as the agent lets it run.
 */
export function hookCommand(
  bridge: Bridge,
  name: string,
  answer: (input: unknown) => Output | Promise<Output>,
): string {
  const folder = join(bridge.folder, name);
  const script = join(folder, "hook.sh");
  const requests = join(folder, "requests");
  fs.rmSync(folder, { recursive: true, force: true });
  disk.write(script, SCRIPT);
  disk.write(requests, "");
  bridge.follow(requests, (pid) => {
    if (typeof pid !== "number") return;
    const file = (kind: string) => join(folder, `${kind}.${pid}`);
    const give = (output: Output) => disk.write(file("answer"), output ? JSON.stringify(output) : "");
    const input = readJson(file("request"), z.unknown());
    disk.remove(file("request"));
    const output = answer(input);
    if (!(output instanceof Promise)) return give(output);
    disk.write(file("held"), "");
    output.then(give);
  });
  return `sh ${shellWord(script)}`;
}

/** How a `PreToolUse` hook keeps a tool from running, in Claude Code and Codex alike. */
export const toolDenial = (reason: string) => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
});

/** How a `PermissionRequest` hook answers in a person's place, in both too. */
export const permissionAnswer = (decision: { behavior: "allow" } | { behavior: "deny"; message: string }) => ({
  hookSpecificOutput: { hookEventName: "PermissionRequest", decision },
});
