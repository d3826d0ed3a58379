import type { TimeSplit } from "../core/fold/time.ts";
import { describeConcerns } from "../core/review-flags.ts";
import { plainStatus } from "../core/task.ts";
import { count, dollars, duration, oneLine, shorten } from "../core/text.ts";
import { costText } from "../views/view.ts";
import type { RunReport } from "./report.ts";

const MAX_CELL_CHARS = 400;

const PARTS: Record<keyof TimeSplit, string> = {
  agents: "Agents",
  checks: "Checks, with no agent at work",
  setup: "Set-up",
  person: "Waiting for a person",
  limits: "Waiting for a limit or a service",
  whilly: "whilly",
};

/** The report for a person to read. */
export function markdownOf(report: RunReport): string {
  const { totals, tasks } = report;
  const statuses = Object.entries(totals.statuses).flatMap(([status, n]) =>
    n > 0 ? [`${n} ${plainStatus(status)}`] : [],
  );
  const budget = totals.budget_usd === null ? "" : `, with a budget of ${costText(totals.budget_usd, false)}`;
  const summary = [
    ["Backlog", report.plan_file],
    ["Tasks", statuses.join(", ")],
    ["Exit code", [report.exit_code, report.reason].filter((part) => part !== null).join(": ")],
    ["Started", report.started_at],
    ["Took", duration(totals.duration_s * 1000)],
    ["Cost", `${costText(totals.cost_usd, totals.unpriced)}${budget}`],
    ["Tokens", `${totals.input_tokens} in, ${totals.output_tokens} out`],
    ["Landed on", report.branch],
  ];
  const { advice, stacking } = report;
  const span = (length: number) => duration(length * 1000);
  const parts = Object.entries(PARTS).map(([part, name]) => [name, span(report.time_s[part as keyof TimeSplit])]);
  const wasted = `${count(stacking.put_back, "task")} put back, after ${span(stacking.wasted_s)} of work${stacking.wasted_usd > 0 ? ` and ${dollars(stacking.wasted_usd)}` : ""}`;
  const pace = [
    advice && ["Would help most", `${advice.setting}, by about ${span(advice.saves_s)}: ${advice.why}`],
    stacking.started > 0 && [
      "Stacking saved",
      `${span(stacking.saved_s)} of waiting, over ${count(stacking.started, "early start")}`,
    ],
    stacking.started > 0 && ["Stacking wasted", stacking.put_back > 0 ? wasted : "no task was put back"],
    stacking.stopped && ["Stacking stopped", "most first attempts have failed"],
  ].filter((row) => Array.isArray(row));
  const batched = tasks.flatMap(({ id, commit, checked_with }) =>
    commit && checked_with ? [[id, commit.slice(0, 10), checked_with.slice(0, 10)]] : [],
  );
  const taskRows = tasks.map((task) => [
    task.id,
    task.title,
    task.status,
    task.attempts || "",
    task.duration_s === null ? "" : duration(task.duration_s * 1000),
    task.agent === null ? "" : costText(task.cost_usd, task.unpriced),
    task.commit?.slice(0, 10) ?? "",
    task.reason ?? "",
  ]);
  const checks = tasks.flatMap(({ id, checks }) =>
    checks.map(({ name, required, place, passed, ending }) => [
      id,
      name,
      place,
      passed ? "passed" : `${required ? "" : "warning: "}${ending}`,
    ]),
  );
  const flagged = tasks.flatMap(({ id, concerns, approved_by }) =>
    describeConcerns(concerns).map((phrase) => [id, phrase, approved_by ?? ""]),
  );
  const kept = tasks.flatMap(({ id, kept_work }) => kept_work.map(({ ref, what }) => [id, what, ref]));
  const flakes = report.flakes.map(({ task_id, name, place, failures, ending, log }) => [
    task_id ?? "",
    name,
    place,
    failures,
    ending,
    log,
  ]);
  const failures = report.recurring_failures.map(({ name, times, advice }) => [name, times, advice]);
  const costs = (rows: RunReport["by_agent"]) =>
    rows.map(({ name, cost_usd, unpriced, tokens }) => [
      name ?? "unknown",
      costText(cost_usd, unpriced),
      tokens.input,
      tokens.output,
    ]);
  return [
    `# whilly report: ${asText(report.project)}\n`,
    section("Summary", ["Item", "Value"], summary),
    section("Tasks", ["Task", "Title", "Status", "Attempts", "Time", "Cost", "Commit", "Remark"], taskRows),
    section("Where the time went", ["Part", "Time"], [...parts, ...pace]),
    section("Not checked by themselves", ["Task", "Commit", "Checked as part of"], batched),
    section("Flagged changes", ["Task", "Its change", "Approved by"], flagged),
    section("Kept, and not landed", ["Task", "What", "Where"], kept),
    section("Checks", ["Task", "Check", "Place", "Latest result"], checks),
    section("Flaky checks", ["Task", "Check", "Place", "Failures", "First failure", "Its log"], flakes),
    section("Recurring failures", ["Class", "Times", "Advice"], failures),
    section("Cost by agent", ["Agent", "Cost", "Tokens in", "Tokens out"], costs(report.by_agent)),
    section("Cost by model", ["Model", "Cost", "Tokens in", "Tokens out"], costs(report.by_model)),
  ]
    .filter(Boolean)
    .join("\n");
}

export function section(title: string, head: string[], rows: (string | number)[][], maxChars?: number): string {
  const line = (cells: (string | number)[]) =>
    `| ${cells.map((cell) => asText(String(cell), maxChars)).join(" | ")} |\n`;
  return rows.length === 0
    ? ""
    : `## ${title}\n\n${line(head)}|${"---|".repeat(head.length)}\n${rows.map(line).join("")}`;
}

/** One line in which nothing is markup. A dollar sign opens a formula on GitHub, but not before a price. */
export const asText = (text: string, maxChars = MAX_CELL_CHARS): string =>
  shorten(oneLine(text), maxChars).replace(/[\\`*_[\]<>|~&#]|\$(?!\d)/g, "\\$&");
