import { assertDefined, UserError } from "../core/errors.ts";
import { inReview, liveCommits, plansOfRun, statusOf, tasksOf } from "../core/queries.ts";
import { choosePlan, NOTHING_HAS_RUN, requirePlan, requireTask } from "../core/select.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import { shellWord, shorten } from "../core/text.ts";
import { isoTime } from "../logs/fields.ts";
import type { PlanOption } from "../project/arguments.ts";
import { indented, onTerminal, say, sayJson } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import { checkVerdict, type ReviewSheet, reviewSheet, sheetParts } from "../views/review-sheet.ts";
import { type RunSummary, runSummaryOf } from "../views/run-summary.ts";
import { headline } from "../views/view.ts";
import { reviewDiff } from "../workspaces/task-diff.ts";
import { writePatch } from "./diff.ts";
import { here } from "./here.ts";

type Options = PlanOption & { json?: boolean };

export async function review(id: string | undefined, options: Options): Promise<void> {
  if (id !== undefined) return show(id, options);
  const { state } = here();
  const plan = choosePlan(state, options.plan);
  if (plan && onTerminal() && !options.json) return (await import("./attach.ts")).panel({ runSummaryOf: plan.plan });
  const plans = [...new Set([...(plan ? [plan] : []), ...(options.plan ? [] : plansOfRun(state))])];
  const queue = plans
    .flatMap((each) =>
      tasksOf(each)
        .filter(inReview)
        .map((task) => ({ task, sheet: assertDefined(reviewSheet(each, task)) })),
    )
    .sort((a, b) => (a.task.needySinceMs ?? 0) - (b.task.needySinceMs ?? 0));
  const mornings = plans.map((each) => ({ plan: each, ...runSummaryOf(state, each) }));
  if (options.json)
    return sayJson({
      reviews: queue.map(({ task, sheet }) => sheetJson(task, sheet)),
      plans: mornings.map(morningJson),
    });
  if (!plan) return say(NOTHING_HAS_RUN);
  say(mornings.map(morningText).join("\n\n"));
  if (queue.length > 0 || mornings.some(({ landed }) => landed.length > 0))
    say(`\nTo read one: whilly review ID${planOption(options)}`);
}

type PlanMorning = RunSummary & { plan: PlanState };

function morningText({ plan, landed, failed, waiting }: PlanMorning): string {
  const part = (title: string, rows: string[][]) => (rows.length > 0 ? [`${title}\n${indented(table(rows))}`] : []);
  const calls = (some: RunSummary["failed"]) =>
    some.map(({ task, text }) => [task.task, task.spec.title, shorten(text, 300)]);
  return [
    headline(plan),
    ...part("Waiting for you", calls(waiting)),
    ...part("Failed", calls(failed)),
    ...part(
      "Landed, the riskiest first",
      landed.map(({ task, risks, kept }) => [
        task.task,
        task.spec.title,
        [...(kept ? ["kept"] : []), ...risks].join("; "),
      ]),
    ),
  ].join("\n\n");
}

function morningJson({ plan, landed, failed, waiting, left, costUsd }: PlanMorning) {
  const calls = (some: RunSummary["failed"]) => some.map(({ task, kind, text }) => ({ id: task.task, kind, text }));
  return {
    plan: plan.plan,
    landed: landed.map(({ task, risks, kept, lines }) => {
      const commits = liveCommits(task).map(({ commit }) => commit);
      return { id: task.task, title: task.spec.title, commits, lines, risks, kept };
    }),
    failed: calls(failed),
    waiting: calls(waiting),
    left,
    cost_usd: costUsd,
  };
}

async function show(id: string, options: Options): Promise<void> {
  const { root, state } = here();
  const task = requireTask(state, id, options.plan);
  const sheet = reviewSheet(requirePlan(state, task.plan), task);
  if (!sheet)
    throw new UserError(
      `${id} is ${statusOf(task)}, and has nothing to review. To see its change: whilly diff ${shellWord(id)}`,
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
    [sheet.landed ? "To keep:" : "To approve:", `whilly approve ${about}`],
    ["To request changes:", `whilly reject ${about} --note TEXT [--at FILE:LINE]`],
    ["To ask its agent:", `whilly comment ${about} TEXT`],
    sheet.landed
      ? ["To revert:", `whilly revert ${shellWord(task.task)}${planOption(options)}`]
      : ["To skip the task:", `whilly reject ${about}`],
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
