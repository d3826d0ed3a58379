import fs from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { shellWord } from "../core/text.ts";
import type { Bridge } from "../ports/adapter.ts";
import { disk } from "../system/disk.ts";
import { readJson } from "../system/json.ts";

/** The script gives up long before this. An agent takes a hook that it has to end as having no objection. */
export const HOOK_TIMEOUT_SECONDS = 600;

/** Posts the hook's input, then waits a minute or so for the answer and prints it. Exit code 2 is a refusal. */
const SCRIPT = `cd "$(dirname "$0")" && cat > "request.$$" && echo $$ >> requests || exit 2
waits=0
until [ -e "answer.$$" ]; do
  [ $((waits += 1)) -lt 3000 ] && [ -e requests ] || { echo "whilly did not answer" >&2; exit 2; }
  sleep 0.02
done
cat "answer.$$"
rm "request.$$" "answer.$$"
`;

/** Returns a command for hooks. The agent waits in it while `answer` turns the hook's input into its output, if any. */
export function hookCommand(bridge: Bridge, name: string, answer: (input: unknown) => object | null): string {
  const folder = join(bridge.folder, name);
  const script = join(folder, "hook.sh");
  const requests = join(folder, "requests");
  fs.rmSync(folder, { recursive: true, force: true });
  disk.write(script, SCRIPT);
  disk.write(requests, "");
  bridge.follow(requests, (pid) => {
    if (typeof pid !== "number") return;
    const output = answer(readJson(join(folder, `request.${pid}`), z.unknown()));
    disk.write(join(folder, `answer.${pid}`), output ? JSON.stringify(output) : "");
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
