import { assertDefined, UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { sealSubject } from "../core/names.ts";
import { openPullOf } from "../core/pull.ts";
import { planOf, workspaceOf } from "../core/queries.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import type { TaskSpec } from "../core/task.ts";
import { wordingOf } from "../core/task.ts";
import { isAttended } from "../core/task-kinds.ts";
import { bullets, count, fill, oneLine, plain, shorten } from "../core/text.ts";
import type { Git, LoggedCommit } from "../ports/git.ts";
import type { Sealed } from "../ports/workspace.ts";
import type { Services } from "../workspaces/services.ts";

const MAX = { subject: 100, body: 4000, line: 72 };

const CONVENTIONAL = /^(\w+)(\(.*?\))?!?: \S/;

/** The first that a title matches gives the type of its commit. */
const TYPES = {
  fix: /^(fix|repair|correct|resolve|prevent|handle)|\b(bug|crash)/i,
  docs: /^document|\b(docs?|documentation|readme|changelog)\b/i,
  test: /^test|^(add|write) (\w+ )?tests?\b/i,
  refactor: /^(refactor|rename|extract|move|simplify|clean)/i,
  feat: /^(add|implement|create|support|allow|introduce|build|write|make)/i,
  chore: /^/,
};

const PLACEHOLDERS = ["id", "title", "summary", "subject", "body"];

export function checkTemplate(template = ""): void {
  const unknown = [...template.matchAll(/\{\{(.*?)\}\}/g)].find(([, name = ""]) => !PLACEHOLDERS.includes(name));
  const known = PLACEHOLDERS.map((name) => `{{${name}}}`).join(", ");
  if (unknown)
    throw new UserError(`commit_template has ${unknown[0]}, which stands for nothing. Choose from: ${known}.`);
}

/** Whether the agent's own message has any part in the commit's. */
export const asksAgent = (template: string | undefined): boolean =>
  !template || /\{\{(subject|body)\}\}/.test(template);

/** As the person's own commits have it. */
export const logStyleOf = async ({ world }: Services, plan: PlanState): Promise<string[]> =>
  (await world.git.subjects(assertDefined(plan.baseCommit ?? plan.tip))).map((text) => world.redact(oneLine(text)));

const isConventional = (subjects: string[]): boolean =>
  2 * subjects.filter((subject) => CONVENTIONAL.test(subject)).length > subjects.length;

/**
 * The message for a task's work, without whilly's trailers: the one that its agent has given, or else that of the
 * agent's own commits, or else one from the title and the summary.
 */
export async function draftMessage(services: Services, task: TaskState, work: Sealed): Promise<string> {
  const { world, settings, journal } = services.forPlan(task);
  const { spec, steers, sentBack } = task;
  const title = oneLine(isAttended(task) && !spec.description ? (steers[0]?.text ?? spec.title) : spec.title);
  // A further commit on a pull request is of one repair.
  const summary = wrapped((openPullOf(task) && task.report?.message) || task.summary);
  const fromTitle = async () => {
    const subject = inStyle(title, await logStyleOf(services, assertDefined(planOf(journal.state, task))));
    return `${sentBack?.undo ? `Revert "${subject}"` : subject}\n\n${summary}`;
  };
  const given = task.commitMessage ?? (await fromOwnCommits(services, task, work, summary)) ?? (await fromTitle());
  const [subject = "", ...lines] = plain(given).trim().split("\n");
  const parts = { id: spec.id, title, summary, subject, body: lines.join("\n").trim() };
  const text = fill(settings.commit_template ?? "{{subject}}\n\n{{body}}", parts);
  // Quoted, a line of the agent's cannot pass for one of whilly's trailers.
  return world.redact(
    text
      .replace(/^[ \t]*(?=whilly-[\w-]+:)/gim, "$&> ")
      .replace(/\n{3,}/g, "\n\n")
      .trim(),
  );
}

/** The message of the one that changes the most files, with the subjects of the others. */
async function fromOwnCommits({ world, journal }: Services, task: TaskState, work: Sealed, summary: string) {
  const { bridge } = workspaceOf(journal.state, task) ?? {};
  const pushed = openPullOf(task) && task.pull?.head?.source;
  const earlier = [work.base, bridge, pushed, task.spec.reconciles, ...task.commits.map(({ source }) => source)];
  const own = (
    await world.git.log(
      work.commit,
      earlier.flatMap((commit) => commit ?? []),
    )
  ).filter(
    ({ parents, message }) =>
      parents.length === 1 &&
      // Another task's work that this was started on, before that was repaired.
      !trailersOf(message, task.plan) &&
      !message.startsWith(`${sealSubject(task.task)}\n`) &&
      !/^(fixup!|squash!|wip\b)/i.test(message),
  );
  const [main] = own.toSorted((a, b) => b.paths.length - a.paths.length);
  if (!main) return null;
  const [subject, ...rest] = main.message.trim().split("\n");
  const others = own.filter((commit) => commit !== main).map(({ message }) => subjectIn(message));
  const [body, trailers] = apartFromTrailers(rest.join("\n").trim());
  return [subject, body || summary, bullets(others), trailers].filter(Boolean).join("\n\n");
}

export const subjectIn = (message: string): string => message.split("\n", 1)[0] ?? "";

function inStyle(title: string, subjects: string[], type?: string): string {
  const subject = title.replace(/(?<!\.)\.$/, "");
  if (!isConventional(subjects) || CONVENTIONAL.test(subject)) return shorten(subject, MAX.subject);
  const guessed = type ?? Object.entries(TYPES).find(([, words]) => words.test(title))?.[0];
  return shorten(`${guessed}: ${subject.replace(/^\p{Lu}+/u, (start) => start.toLowerCase())}`, MAX.subject);
}

const wrapped = (text: string): string =>
  shorten(plain(text).trim(), MAX.body).replace(
    new RegExp(`(?=.{${MAX.line + 1}})(.{1,${MAX.line}}|\\S+) +`, "g"),
    "$1\n",
  );

/** git takes only the last paragraph for trailers. */
function apartFromTrailers(text: string): [body: string, trailers: string] {
  const paragraphs = text.split("\n\n");
  const last = paragraphs.pop() ?? "";
  const isTrailers = last.split("\n").every((line) => /^(\w+(-\w+)+|Refs|Fixes|Closes|BREAKING CHANGE): /.test(line));
  return isTrailers ? [paragraphs.join("\n\n"), last] : [text, ""];
}

function withTrailers(draft: string, ours: string[]): string {
  const [subject, ...rest] = draft.split("\n");
  const [body, theirs] = apartFromTrailers(rest.join("\n").trim());
  return `${[subject, body, [theirs, ...ours].filter(Boolean).join("\n")].filter(Boolean).join("\n\n")}\n`;
}

export const withoutOwnTrailers = (message: string): string => message.replace(/^Whilly-[\w-]+: .*\n?/gm, "").trim();

/** `git/history.ts` finds a task's commits by these trailers. */
export function commitMessage(
  { spec, plan, assignment, sentBack }: TaskState,
  draft: string,
  { approver, reverts = Boolean(sentBack?.undo) }: { approver?: string; reverts?: boolean } = {},
): string {
  return withTrailers(draft, [
    `Whilly-${reverts ? "Reverts" : "Task"}: ${spec.id}`,
    `Whilly-Plan: ${plan}`,
    `Whilly-Text: ${assignment?.wording ?? wordingOf(spec)}`,
    ...(approver === undefined ? [] : [`Whilly-Approved-By: ${oneLine(approver)}`]),
  ]);
}

/** For the queue's own undoing of these commits, in git's words, which commitlint and its like let pass. */
export async function revertMessage(git: Git, task: TaskState, commits: Sha[], approver: string): Promise<string> {
  const [subject] = await git.subjects(assertDefined(commits[0]));
  const body = commits.map((commit) => `This reverts commit ${commit}.`).join("\n");
  return commitMessage(task, `Revert "${subject}"\n\n${body}`, { approver, reverts: true });
}

/** For one commit in place of these. `given` is the person's own message. */
export function squashMessage(plan: PlanState, commits: LoggedCommit[], style: string[], given?: string): string {
  const [only, ...more] = commits;
  if (only && more.length === 0 && !given) return only.message;
  const subjects = commits.map(({ message }) => subjectIn(message));
  const tasks = [...new Set(commits.flatMap(({ message }) => trailersOf(message, plan.plan)?.task ?? []))];
  const types = subjects.map((subject) => CONVENTIONAL.exec(subject)?.[1]);
  const type = ["feat", "fix"].find((known) => types.includes(known)) ?? "chore";
  const draft = `${inStyle(`Complete ${count(tasks.length, "task")} of ${plan.path}`, style, type)}\n\n${wrapped(bullets(subjects))}`;
  const trailers = [...tasks.map((task) => `Whilly-Task: ${task}`), `Whilly-Plan: ${plan.plan}`];
  return withTrailers(given?.trim() || draft, trailers);
}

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
  // The commits of release 1.0.0 have only their subject to go by.
  const isOf = (spec: TaskSpec) =>
    text
      ? text === wordingOf(spec)
      : subjectIn(message) === shorten(oneLine(`${reverts ? "Revert " : ""}${task}: ${spec.title}`), MAX.subject);
  return { task, reverts, approver: trailer("Approved-By"), isOf };
}
