import type { Sha } from "../core/events.ts";
import type { TaskState } from "../core/state.ts";
import { type Approval, type TaskSpec, wordingOf } from "../core/task.ts";
import { isAttended } from "../core/task-kinds.ts";
import { oneLine, plain, shorten } from "../core/text.ts";

/** For a task's work, which may be an agent's undoing of what it landed before. */
export function commitMessage(task: TaskState, approval: Approval | undefined): string {
  const { spec, report, steers, sentBack } = task;
  // Indented, a line of the agent's cannot pass for one of whilly's trailers.
  const body = shorten(plain(report?.message ?? "").trim(), 4000).replace(/^(?=whilly-)/gim, "  ");
  const title = isAttended({ spec }) && !spec.description ? (steers[0]?.text ?? spec.title) : spec.title;
  return compose(task, { title, body, reverts: Boolean(sentBack?.undo), approver: approval?.by });
}

/** For the queue's own undoing of these commits. */
export function revertMessage(task: TaskState, commits: Sha[], approver: string): string {
  const body = commits.map((commit) => `This reverts commit ${commit}.`).join("\n");
  return compose(task, { title: task.spec.title, body, reverts: true, approver });
}

const subjectOf = (id: string, title: string, reverts: boolean): string =>
  shorten(oneLine(`${reverts ? "Revert " : ""}${id}: ${title}`), 100);

interface Trailers {
  task: string;
  reverts: boolean;
  approver: string | undefined;
  /** Whether the commit is of this very task, and not of another that had its id. */
  isOf(spec: TaskSpec): boolean;
}

/** What a commit of this plan's says of itself; null for any other commit. */
export function trailersOf(message: string, plan: string): Trailers | null {
  const trailer = (key: string) => new RegExp(`^Whilly-${key}: (.*)$`, "m").exec(message)?.[1];
  const reverts = trailer("Reverts") !== undefined;
  const task = trailer("Task") ?? trailer("Reverts");
  if (task === undefined || trailer("Plan") !== plan) return null;
  const text = trailer("Text");
  const isOf = (spec: TaskSpec) =>
    text ? text === wordingOf(spec) : message.startsWith(`${subjectOf(task, spec.title, reverts)}\n`);
  return { task, reverts, approver: trailer("Approved-By"), isOf };
}

/** `git/history.ts` finds a task's commits by these trailers. */
function compose(
  { spec, plan, assignment }: TaskState,
  { title, body, reverts, approver }: { title: string; body: string; reverts: boolean; approver: string | undefined },
): string {
  const subject = subjectOf(spec.id, title, reverts);
  const trailers = [
    `Whilly-${reverts ? "Reverts" : "Task"}: ${spec.id}`,
    `Whilly-Plan: ${plan}`,
    `Whilly-Text: ${assignment?.wording ?? wordingOf(spec)}`,
    ...(approver === undefined ? [] : [`Whilly-Approved-By: ${oneLine(approver)}`]),
  ];
  return `${[subject, body, trailers.join("\n")].filter(Boolean).join("\n\n")}\n`;
}
