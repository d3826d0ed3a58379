import type { Client, Reply, Target, TaskTarget } from "../../app/client.ts";
import type { PlanReview } from "../../app/review.ts";
import { NOTHING_HAS_RUN } from "../../core/select.ts";
import { shellWord, shorten } from "../../core/text.ts";
import { indented, say, sayJson } from "../../terminal/output.ts";
import { table } from "../../terminal/table.ts";
import { sheetParts } from "../../views/review-sheet.ts";
import type { RunSummary } from "../../views/run-summary.ts";
import { headline } from "../../views/view.ts";
import type { CliCommand, Json } from "../entry.ts";
import { planOption } from "../flags.ts";
import { writePatch } from "./diff.ts";

export const reviewCommand: CliCommand = {
  usage: "review [id]",
  summary: "see what landed, failed and waits, and go through the changes; or show one",
  examples: ["whilly review", "whilly review T-1"],
  options: [planOption()],
  trust: "inspects",
  action: (client, id, options) => (id === undefined ? showAll(client, options) : showOne(client, { ...options, id })),
};

async function showAll(client: Client, options: Target): Promise<Reply | undefined> {
  const { plan, summaries, data } = (await import("../../app/review.ts")).reviews(client, options);
  if (!plan) return { data, text: NOTHING_HAS_RUN };
  if (client.prompt) return (await import("../session.ts")).openPanel(client, { runSummaryOf: plan.plan });
  const isAnyToRead = data.reviews.length > 0 || summaries.some(({ landed }) => landed.length > 0);
  const advice = isAnyToRead ? [`\nTo read one: whilly review ID${planWords(options)}`] : [];
  return { data, text: summaries.map(summaryText).join("\n\n"), advice };
}

async function showOne(client: Client, options: TaskTarget & Json): Promise<undefined> {
  const { task, sheet, diff, data } = await (await import("../../app/review.ts")).reviewOf(client, options);
  if (options.json) return void sayJson(data);
  say(`${task.task} ${task.spec.title}\n${sheet.asks}\n`);
  for (const { title, items } of sheetParts(task, sheet))
    say(`${title}\n${items.map((item) => `  - ${item.trim().replaceAll("\n", "\n    ")}`).join("\n")}\n`);
  if (diff.files.length === 0) say("It has changed nothing.");
  else writePatch(diff.patch, { forReading: true });
  const about = `${shellWord(task.task)} --commit ${sheet.commit.slice(0, 10)}${planWords(options)}`;
  const ways = [
    [sheet.landed ? "To keep:" : "To approve:", `whilly approve ${about}`],
    ["To request changes:", `whilly reject ${about} --note TEXT [--at FILE:LINE]`],
    ["To ask its agent:", `whilly comment ${about} TEXT`],
    sheet.landed
      ? ["To revert:", `whilly revert ${shellWord(task.task)}${planWords(options)}`]
      : ["To skip the task:", `whilly reject ${about}`],
  ];
  say(`\n${table(ways)}`);
}

function summaryText({ plan, landed, failed, waiting }: PlanReview): string {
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

const planWords = ({ plan }: Target): string => (plan ? ` --plan ${shellWord(plan)}` : "");
