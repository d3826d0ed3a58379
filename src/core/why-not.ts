import { UserError } from "./errors.ts";
import { message } from "./messages/index.ts";
import type { Message } from "./messages/message.ts";
import { refusalOf } from "./planning.ts";
import { currentStep, needOf, openRequests, openReview, ownedBy, statusOf, workspaceOf } from "./queries.ts";
import type { State, TaskState } from "./state.ts";
import { isLanded } from "./task.ts";

// Why a command does not fit a task; null if it does. The controller refuses by these, and clients ask them beforehand.

type Rule = (task: TaskState, state: State) => Message | null;

const standing = (task: TaskState) => ({ task: task.task, status: statusOf(task) });

const unlessLanded = (verb: string) => (task: TaskState) =>
  isLanded(statusOf(task)) ? message("has_landed", { ...standing(task), verb }) : null;

const unlessUnderWay = ({ task, execution }: TaskState) => execution && message("is_under_way", { task });

/** Its step has the worktree and its port. A landing that waits for a review uses neither. */
export const isBeingChecked = (task: TaskState): boolean =>
  ["setup", "verify", "land"].includes(currentStep(task) ?? "") && !openReview(task);

/** `seen` is the request that the person means, or null if there was none to see. */
function unlessAsking(task: TaskState, state: State, seen?: string | null): Message | null {
  const about = standing(task);
  const open = openRequests(task);
  const [source, need] = open.find(([, { request }]) => request === seen) ?? open.at(-1) ?? [];
  const { kind } = need ?? needOf(task) ?? {};
  const hasAgent = ownedBy(state.terminals, task).some(({ owner, agent }) => agent && owner === (source ?? owner));
  if (kind === "permission" && !hasAgent) return message("request_lapsed", about);
  if (!need) {
    if (kind === "permission" || kind === "dialog") return message("only_in_pane", about);
    const refused = task.execution?.refused;
    return refused ? message("was_refused", { ...about, refused }) : message("no_request", about);
  }
  if (seen === undefined || seen === need.request) return null;
  return message("other_request", { ...about, wanted: String(need.params?.wanted), request: need.request ?? "" });
}

export const WHY_NOT = {
  answer: unlessAsking,
  cancel: unlessLanded("cancel"),
  takeover: unlessLanded("take over"),
  split: (task) => unlessLanded("split")(task) ?? unlessUnderWay(task),
  gate: (task) => (refusalOf(task) ? null : message("not_refused", standing(task))),
  send(task) {
    const about = standing(task);
    if (task.execution) return task.execution.byPerson ? message("is_handoff", about) : null;
    if (task.refusal) return message("is_refused", about);
    return message(about.status === "pending" ? "not_started" : "has_ended", about);
  },
  check(task, state) {
    if (!workspaceOf(state, task)) return message("no_worktree", standing(task));
    return isBeingChecked(task) ? message("is_being_checked", standing(task)) : null;
  },
  pick: (task) => ((openReview(task)?.[1].among?.length ?? 0) > 1 ? null : message("no_choice", standing(task))),
  revert: (task) => unlessUnderWay(task) ?? (task.commits.length > 0 ? null : message("no_commit", standing(task))),
} satisfies Record<string, Rule>;

export function refuseIf(reason: Message | null | undefined | false): void {
  if (reason) throw new UserError(reason.text);
}
