import { adviceFor, recurring } from "../core/diagnose.ts";
import { itemsToDo, type TaskSpec } from "../core/task.ts";
import { bullets, fenced, fill, oneLine, plain, shellWord, shorten } from "../core/text.ts";
import { untrusted } from "../core/untrusted.ts";
import { answersText } from "../planning/task-text.ts";
import type { StepContext } from "../ports/step.ts";
import type { Workspace } from "../ports/workspace.ts";
import { WORDING } from "./wording.ts";

const MAX_REPORT_CHARS = 3000;
const MAX_PATCH_CHARS = 30_000;

type SentBack = Awaited<ReturnType<StepContext["sentBack"]>>;

/** Any `instructions` say what one's part in the task is. */
type Part = { instructions: string; reads: boolean; sentBack: SentBack };

const SHOWN_SUBJECTS = 8;

/** The task in its own words, and what it builds on. */
function taskSections({ task, dependencies, planner }: StepContext, workspace: Workspace, sentBack: SentBack) {
  const reports = dependencies.map(({ task: { id, title, untrusted: remote }, message }) => {
    const said = shorten(plain(message).trim(), MAX_REPORT_CHARS);
    return `${id}${remote ? "" : ` (${title})`}${said && `: ${said}`}`;
  });
  const own = [
    ...itemSections(task),
    task.context &&
      `## Its place in the backlog\n\nThis is background. Do only what is asked above.\n\n${task.context}`,
    section("Acceptance criteria", task.criteria),
    section("How to test it", task.testSteps),
    section("Key files", task.keyFiles),
    section("Requirement", task.requirement ? [task.requirement] : []),
  ];
  const text = [task.description, ...own].filter(Boolean).join("\n\n");
  return [
    task.untrusted
      ? untrusted("the task as someone wrote it in a tracker, here and wherever else it is quoted", text)
      : text,
    answersText(planner.clarifications),
    sentBack && noteSection(sentBack),
    section(
      "Interfaces that tasks running beside yours rely on. A model drew them up; keep to them exactly",
      planner.contracts,
    ),
    section("Background to read", workspace.specFiles),
    section("Tasks that yours builds on, and what they reported", reports),
  ];
}

/** The whole task, for a person who is to do it. */
export function handoff(context: StepContext, workspace: Workspace, { instructions, sentBack }: Part): string {
  const { task, checks, policy, template } = context;
  const details = [
    instructions,
    ...taskSections(context, workspace, sentBack),
    section("How work is done in this project", policy.profile.guidance),
  ];
  const lines = bullets(checks.map(({ command }) => command));
  return fill(template("handoff"), {
    id: task.id,
    description: details.filter(Boolean).join("\n\n"),
    worktree: shellWord(workspace.path),
    place: workspace.branch
      ? `That is a checkout of its own, on the branch ${workspace.branch}. What you leave uncommitted there is committed for you.`
      : "That is your own folder.",
    port: workspace.env().WHILLY_PORT ?? "",
    checks:
      checks.length > 0
        ? `Once you report, whilly runs these checks and lands the work, or hands it back with what failed. To run them before that: whilly check ${shellWord(task.id)}\n\n${lines}`
        : "Once you report, whilly lands the work. No checks are configured.",
  }).trim();
}

/** The whole task, for an agent that knows nothing of it. */
export function brief(
  context: StepContext,
  workspace: Workspace,
  { instructions, reads, sentBack, logStyle }: Part & { logStyle: string[] | null },
): string {
  const { task, checks, template, planFailures, lessons, policy } = context;
  const ports = Object.entries(workspace.env()).filter(([name]) => /^WHILLY_PORT_\d+$/.test(name));
  const details = [
    ...taskSections(context, workspace, sentBack),
    section(
      "Further ports that are yours",
      ports.map(([name, port]) => `${port}, in ${name}`),
    ),
    logStyle && `${template("commit").trim()}\n\n${fenced(logStyle.slice(0, SHOWN_SUBJECTS).join("\n"))}`,
    section("How work is done in this project", policy.profile.guidance),
    section("Protected paths: a change to one makes the task wait for a person", policy.protected),
    section("Lessons from earlier work here", lessons()),
    section(
      "Failures that keep coming up in this backlog",
      recurring(planFailures).map(({ name, times, advice }) => `${name} (${times} times). ${advice}`),
    ),
  ];
  const judged =
    checks.length > 0
      ? `whilly runs these checks ${WORDING[workspace.isolation].checked}, and your work lands only if all of them pass. ` +
        `Run them yourself before you report.\n\n${bullets(checks.map(({ command }) => command))}`
      : "No checks are configured, so your work lands as you leave it. Test it yourself before you report.";
  const where = { worktree: workspace.path, branch: workspace.branch ?? "" };
  return fill(template(reads ? "reader" : "task"), {
    opening: instructions
      ? `${instructions}\n\n---\n\nThat is your part in the task below.`
      : template("opening").trim(),
    base: workspace.env().WHILLY_BASE_SHA ?? "",
    id: task.id,
    description: details.filter(Boolean).join("\n\n"),
    ...where,
    place: fill(template(`place-${workspace.isolation}`), where).trim(),
    port: workspace.env().WHILLY_PORT ?? "",
    checks: judged,
  }).trim();
}

/** Why the work has come back; null on the first round. A `fresh` agent is also told what was tried before it. */
export function feedback(
  { task, previous, template, history }: StepContext,
  workspace: Workspace,
  fresh: boolean,
): string | null {
  const failure = previous?.output ?? previous?.summary;
  if (previous?.comment) return fill(template("comment"), { id: task.id, comment: previous.comment.text }).trim();
  if (!failure || previous?.outcome === "ok") return null;
  const advice = adviceFor(previous?.diagnosis);
  const parts = [
    failure,
    advice && `Diagnosis: ${previous?.diagnosis}. ${advice}`,
    fresh &&
      `The same failure has now come twice in a row, so take a different approach. What was tried:\n\n${bullets(triedIn(history))}`,
  ];
  return fill(template("feedback"), {
    id: task.id,
    place: WORDING[workspace.isolation].place,
    failure: parts.filter(Boolean).join("\n\n"),
  }).trim();
}

/** How the latest rounds went. */
export const triedIn = (history: StepContext["history"]): string[] =>
  history
    .flatMap(({ kind, result: { outcome, summary, output } }) => {
      if (outcome === "fail") return `It failed: ${summary}`;
      return kind === "agent" ? `An agent reported: ${shorten(oneLine(output ?? "") || "done", 600)}` : [];
    })
    .slice(-12);

function noteSection({ text, patch }: NonNullable<SentBack>): string {
  if (!patch) return `## A note from the person\n\n${text}`;
  const cut = patch.length > MAX_PATCH_CHARS ? " It is cut short here, and `git log -p` has the rest." : "";
  return (
    `## What is left to do\n\nThe work on this task has landed, and a reviewer says:\n\n${text}\n\n` +
    "Do only what that asks for, and answer it in the message of your report. " +
    `This is what landed, and other tasks may have built on it since.${cut}\n\n${fenced(patch.slice(0, MAX_PATCH_CHARS))}`
  );
}

/** The steps of a task that is made of several. */
function itemSections(task: TaskSpec): string[] {
  const toDo = new Set(itemsToDo(task));
  const done = (task.items ?? []).filter((item) => !toDo.has(item));
  return [
    section(
      "Do all of these steps, in order",
      [...toDo].map(({ id, text }) => `${id}: ${text}`),
    ),
    [...toDo].some(({ red }) => red)
      ? "Some of them ask for tests that fail at first. See them fail, and go on: they must pass by the time you report."
      : "",
    section(
      "Steps that are done already",
      done.map(({ id, text }) => `${id}: ${shorten(oneLine(text), 200)}`),
    ),
  ];
}

const section = (heading: string, items: string[]) => (items.length > 0 ? `## ${heading}\n\n${bullets(items)}` : "");
