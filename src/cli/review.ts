import { UserError } from "../core/errors.ts";
import { statusOf, tasksOf } from "../core/queries.ts";
import { checkVerdict, type ReviewSheet, reviewSheet, sheetParts } from "../core/review-sheet.ts";
import type { TaskState } from "../core/state.ts";
import { duration, shellWord, shorten } from "../core/text.ts";
import { choosePlan } from "../journal/reader.ts";
import { isoTime } from "../records/fields.ts";
import { reviewDiff } from "../workspaces/task-diff.ts";
import { type PlanOption, requirePlan, requireTask } from "./arguments.ts";
import { here } from "./ask.ts";
import { writePatch } from "./diff.ts";
import { say, sayJson } from "./output.ts";
import { table } from "./table.ts";

type Options = PlanOption & { json?: boolean };

export const review = (id: string | undefined, options: Options): Promise<void> | void =>
  id === undefined ? list(options) : show(id, options);

function list(options: Options): void {
  const plan = choosePlan(here().state, options.plan);
  const queue = (plan ? tasksOf(plan) : [])
    .flatMap((task) => {
      const sheet = plan && reviewSheet(plan, task);
      return sheet ? [{ task, sheet }] : [];
    })
    .sort((a, b) => (a.task.needySinceMs ?? 0) - (b.task.needySinceMs ?? 0));
  if (options.json) sayJson({ reviews: queue.map(({ task, sheet }) => sheetJson(task, sheet)) });
  else if (queue.length === 0) say("Nothing waits for review.");
  else {
    const rows = queue.map(({ task, sheet }) => [
      task.task,
      sheet.commit.slice(0, 10),
      duration(Date.now() - (task.needySinceMs ?? Date.now())),
      task.spec.title,
      shorten(sheet.asks, 200),
    ]);
    say(
      `${table([["ID", "COMMIT", "WAITING", "TITLE", ""], ...rows])}\n\nTo read one: whilly review ID${planOption(options)}`,
    );
  }
}

async function show(id: string, options: Options): Promise<void> {
  const { root, state } = here();
  const task = requireTask(state, id, options.plan);
  const sheet = reviewSheet(requirePlan(state, task.plan), task);
  if (!sheet)
    throw new UserError(
      `${id} is ${statusOf(task)}, and waits for no review. To see its change: whilly diff ${shellWord(id)}`,
    );
  const diff = await reviewDiff(root, state, task, sheet);
  if (options.json) return sayJson({ ...sheetJson(task, sheet), ...diff });
  say(`${task.task} ${task.spec.title}\n${sheet.asks}\n`);
  for (const { title, items } of sheetParts(task, sheet))
    say(`${title}\n${items.map((item) => `  - ${item.trim().replaceAll("\n", "\n    ")}`).join("\n")}\n`);
  if (diff.files.length === 0) say("It has changed nothing.");
  else writePatch(diff.patch, { forReading: true });
  const about = `${shellWord(task.task)} --commit ${sheet.commit.slice(0, 10)}${planOption(options)}`;
  const ways = [
    ["To approve:", `whilly approve ${about}`],
    ["To request changes:", `whilly reject ${about} --note TEXT [--at FILE:LINE]`],
    ["To ask its agent:", `whilly comment ${about} TEXT`],
    ...(sheet.landed ? [] : [["To skip the task:", `whilly reject ${about}`]]),
  ];
  say(`\n${table(ways)}`);
}

const planOption = ({ plan }: Options): string => (plan ? ` --plan ${shellWord(plan)}` : "");

const sheetJson = (
  task: TaskState,
  { commit, landed, asks, summary, criteria, steers, points, earlier, checks }: ReviewSheet,
) => ({
  id: task.task,
  title: task.spec.title,
  commit,
  landed,
  since: task.needySinceMs === null ? null : isoTime(task.needySinceMs),
  text: asks,
  summary,
  criteria,
  checks: checks.map((check) => ({
    name: check.name,
    place: check.place,
    verdict: checkVerdict(check),
    ending: check.ending,
  })),
  steers,
  concerns: task.concerns,
  review_points: points,
  earlier,
});
