import type { Denial } from "../denials.ts";
import { listed } from "../text.ts";
import type { Offer, Wordings } from "./message.ts";

/** `own` is a check that no other task has. `failed` is the task, if it has ended over this. */
type About = { check: string; own: boolean; failed?: string };

/** `said` is the report of an agent that has given up over it. */
type Denied = Denial & { task: string | null; said?: string };

const then = (whilly: Offer, failed: About["failed"]) =>
  failed
    ? `Then run: ${whilly("rerun", failed)}`
    : `Then, or to have the agent try regardless, run: ${whilly("resume")}`;

/** Why a check or a hook fails whatever an agent does. Each is a task's need. */
export const CAUSES = {
  check_lacks_variable: ({ check, failed, variables }: About & { variables: string[] }, whilly) =>
    `\`${check}\` fails on the base too, and wants ${listed(variables)}, which whilly keeps from checks. To pass that on, set check_env = ${JSON.stringify(variables)} in whilly.toml. ${then(whilly, failed)}`,
  check_too_slow: ({ check, failed, span }: About & { span: string }, whilly) =>
    `\`${check}\` takes over ${span} on the base too. Raise verify_timeout in whilly.toml. ${then(whilly, failed)}`,
  check_needs_checkout: ({ check, failed, files }: About & { files: string }, whilly) =>
    `\`${check}\` fails on a clean checkout of the base, and passes with what only your checkout has: ${files}. Commit what it needs, list it in .worktreeinclude, or have setup make it. ${then(whilly, failed)}`,
  sandbox_denied: ({ check, failed, task, said, setting, entries, isCertain }: About & Denied, whilly) => {
    const what = said === undefined ? `\`${check}\` fails` : `${said}\nThe agent has stopped`;
    const deed = `${setting === "sandbox_hosts" ? "reaching" : "writing"} ${listed(entries) || "outside its worktree"}`;
    const cause = `${what}, ${isCertain ? "since" : "perhaps since"} the sandbox keeps it from ${deed}.`;
    if (setting === "sandbox_hosts" && task && !failed)
      return `${cause} To allow that for this task, or with --always in sandbox_hosts, run: ${whilly("permit", task)}`;
    const next = said !== undefined && task ? `Then run: ${whilly("rerun", task)}` : then(whilly, failed);
    return `${cause} To allow that, add it to ${setting} in whilly.toml. ${next}`;
  },
  hook_refuses_all: ({ check, failed }: About, whilly) =>
    `The ${check} fails in the same way with nothing to commit. Have setup install what it needs, or set commit_hooks = false. ${then(whilly, failed)}`,
  template_refused: ({ said, failed }: About & { said: string }, whilly) =>
    `The commit-msg hook refuses the message that commit_template gives: ${said} Change commit_template. ${then(whilly, failed)}`,
} satisfies Wordings;

export const isCause = ({ code = "" }: { code?: string }): boolean => Object.hasOwn(CAUSES, code);
