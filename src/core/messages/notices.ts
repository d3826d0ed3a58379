import { plainStatus } from "../task.ts";
import { dollars, listed } from "../text.ts";
import type { Wordings } from "./message.ts";

type Task = { task: string };
type Words = { text: string };

/** What a person should know of a run, and need not act on at once. */
export const NOTICES = {
  files_withheld: ({ worker, files }: { worker: string; files: string[] }) =>
    `${worker} does not get ${listed(files, 5)}, which may hold secrets. To allow that, add it to fleet_secrets_to.`,
  left_on_worker: ({ worker, folder, reason }: Record<"worker" | "folder" | "reason", string>) =>
    `A worktree is kept on ${worker}, in ${folder}: ${reason}`,
  /** These pass on the words of an error, a step, a service or a command. */
  error: ({ text }: Words) => text,
  step_says: ({ text }: Words) => text,
  pull_request: ({ text }: Words) => text,
  auto_merged: ({ text }: Words) => text,
  bisecting: ({ summary }: { summary: string }) =>
    `Before the merge, ${summary}. whilly looks for the task that broke it.`,
  review_answered: ({ task, text }: Task & Words) => `${task}: ${text}`,

  budget_nearly_spent: ({ percent, spentUsd, budgetUsd }: { percent: number; spentUsd: number; budgetUsd: number }) =>
    `${percent}% of the budget is spent: ${dollars(spentUsd)} of ${dollars(budgetUsd)}.`,
  cost_unknown: ({ agent, unpriced }: { agent: string; unpriced: boolean }) =>
    `The cost of ${agent} is unknown, so the budget cannot hold for it.${unpriced ? ' Give its model a price under [prices."<model>"] in whilly.toml.' : ""}`,
  quota_unknown: ({ agent }: { agent: string }) =>
    `${agent} reports no quota, so whilly cannot know how much is used, and max_usage_percent cannot hold for it.`,
  may_sleep: ({ why }: { why: string }) => `The machine cannot be kept awake (${why}). If it sleeps, so does the run.`,
  forecast_failed: ({ failure }: { failure: string }) => `The orchestrator is passed over: ${failure}`,

  api_error: ({ task, said, seconds }: Task & { said: string; seconds: number }) =>
    `${task}: API error: ${said} Trying again in ${seconds} s, at no cost in attempts.`,
  tool_refused: ({ task, what, unlisted }: Task & { what: string; unlisted: boolean }) =>
    `${task}: the agent was refused \`${what}\`. To let it, add ${unlisted ? "it to the tools of its agent file" : 'the command to allow = [...] in whilly.toml, or set permissions = "all"'}.`,
  agent_stopped_itself: ({ task, reason }: Task & { reason: string }) => `${task}: its agent stopped itself: ${reason}`,
  stall_restart: ({ task, span }: Task & { span: string }) =>
    `${task}: It has shown no sign of life for ${span}. Its agent is ended, to be restarted.`,
  draft_restart: ({ task }: Task) =>
    `${task}: text that was left unsent in its pane keeps a message out. Its agent is restarted.`,
  signals_flooded: ({ task }: Task) =>
    `${task}: its agent floods the signal file. whilly takes those lines in sums. If the file passes max_log_mb unread, the task's cost is shown as partly unknown.`,
  message_too_late: ({ task }: Task, whilly) =>
    `${task} landed before its agent got your last message. To have it done again: ${whilly("rerun", task)}`,

  backlog_unreadable: ({ error }: { error: string }) =>
    `${error} Until it is mended, whilly goes by the last good version.`,
  backlog_unwritable: ({ path, error }: { path: string; error: string }) =>
    `${path} cannot be written (${error}). The journal keeps the statuses.`,
  backlog_away: ({ path, base }: { path: string; base: string | null }) =>
    `Your checkout is not on ${base}, so ${path} is left alone until it is. The work goes on.`,
  backlog_put_back: ({ path, tasks }: { path: string; tasks: string[] }, whilly) =>
    `git has put ${path} back, which changes no status: ${listed(tasks)}. To have a task done again: ${whilly("rerun", "ID")}`,
  ticked_in_place: ({ task }: Task) =>
    `${task}: Marking it done in the backlog has no effect while a task has the folder.`,
  ticked_under_way: ({ task, byPerson }: Task & { byPerson: boolean }, whilly) =>
    `${task} is marked done in the backlog, perhaps by an agent. It is done once its work has landed. ${byPerson ? `To hand it in: ${whilly("handoff", "complete", task)}` : `To end it: ${whilly("cancel", task)}`}`,
  changed_since_landing: ({ task }: Task, whilly) =>
    `${task} has changed since it landed, and is open, so it runs again. To keep it from that: ${whilly("cancel", task)}`,
  stays_landed: ({ task, status }: Task & { status: string }, whilly) =>
    `${task} stays ${status}: it has landed, and the backlog only went back to its committed statuses. To have it done again: ${whilly("rerun", task)}`,
  gained_steps: ({ task }: Task) => `${task} has landed, and runs again for the steps that were added to it meanwhile.`,

  left_in_folder: ({ task, status, reason }: Task & { status: string; reason: string }, whilly) =>
    `${task} is ${plainStatus(status)}, and ${reason}. Later tasks start from them. To see them: ${whilly("diff", task)}`,
  not_in_folder: ({ task, refusal }: { task: string | null; refusal: string }) =>
    task === null ? refusal : `${task} has landed. ${refusal}`,
  signer_away: ({ said }: { said: string }, whilly) =>
    `git could not sign a commit (${said}). The work goes on, and is signed by the merge. Unlock your key, and then: ${whilly("merge")}`,
  cannot_sign: ({ said, command }: { said: string; command: string }) =>
    `git could not sign a commit (${said}). Unlock your key, and then: ${command}`,
  settings_applied: ({ keys }: { keys: string[] }) =>
    `The new ${listed(keys)} ${keys.length > 1 ? "hold" : "holds"} from now on.`,
  settings_need_restart: ({ keys }: { keys: string[] }, whilly) =>
    `The change to ${listed(keys)} needs a restart: ${whilly("stop")} && ${whilly("resume")}`,
  settings_unreadable: ({ error }: { error: string }) => `${error} The run keeps the settings that it has.`,
  teardown_failed: ({ line, ending, log }: { line: string; ending: string; log: string }) =>
    `teardown \`${line}\` ${ending}, so what set-up started may still be running. See ${log}`,
  base_not_taken_in: ({ cause }: { cause: string }) => `${cause} The run goes on without those commits.`,
  base_not_fetched: ({ error }: { error: string }) => `${error} Tasks start from what was last fetched.`,
  branch_restored: ({ branch, found, kept }: { branch: string; found: string | null; kept: string | null }) =>
    `${branch} ${found ? `was moved to ${found.slice(0, 10)}, and not by whilly` : "had been deleted"}. It is back with the work that has landed.${kept ? ` The commits that it had gained are kept in ${kept}.` : ""}`,
} satisfies Wordings;
