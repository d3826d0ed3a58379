import { Option } from "commander";
import type { Handoff, HandoffResult } from "../../app/handoffs.ts";
import { NoSuch, UserError } from "../../core/errors.ts";
import { REPORT_STATUSES } from "../../core/task.ts";
import { normalKey } from "../../core/text.ts";
import { table } from "../../terminal/table.ts";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";
import { textOf } from "../input.ts";

export const handoffCommand: CliCommand = {
  usage: "handoff",
  summary: "tasks that wait for a person",
  examples: ["whilly handoff list"],
  commands: [
    {
      usage: "list",
      summary: "list the open handoffs",
      examples: ["whilly handoff list"],
      trust: "needless",
      async action(client) {
        const handoffs = (await import("../../app/handoffs.ts")).handoffs(client);
        const remark = ({ problem, answered, worktree }: Handoff) =>
          problem ?? (answered ? "answered" : (worktree ?? ""));
        const rows = handoffs.map((handoff) => [handoff.id, handoff.status, handoff.title, remark(handoff)]);
        const text = rows.length > 0 ? table([["ID", "STATUS", "TITLE", "WORKTREE"], ...rows]) : "No handoff is open.";
        return { data: { handoffs }, text };
      },
    },
    {
      usage: "show <id>",
      forTasks: "handoffs",
      summary: "print a handoff's prompt",
      examples: ["whilly handoff show T-1"],
      options: [planOption()],
      trust: "needless",
      async action(client, id, options) {
        const data = (await import("../../app/handoffs.ts")).handoffWithPrompt(client, { ...options, id });
        return { data, text: [data.prompt.trimEnd(), data.problem].filter(Boolean).join("\n\n") };
      },
    },
    {
      usage: "complete <id>",
      forTasks: "handoffs",
      summary: "report a handoff's result",
      examples: ['whilly handoff complete T-1 --message "The DNS record is set"'],
      options: [
        new Option("--status <status>", "complete, partial, failed, blocked or human_loop").default("complete"),
        new Option("--message <text>", "what was done, or what is in the way; - reads it from stdin"),
        new Option("--cost-usd <amount>", "what it cost"),
        new Option("--input-tokens <n>", "tokens read"),
        new Option("--output-tokens <n>", "tokens written"),
        new Option("--num-turns <n>", "turns taken"),
        new Option("--duration-s <seconds>", "time taken"),
        planOption(),
      ],
      action: async (client, id, options) =>
        (await import("../../app/handoffs.ts")).completeHandoff(client, {
          id,
          plan: options.plan,
          result: await resultOf(options),
        }),
    },
  ],
};

async function resultOf(options: Record<string, string | undefined>): Promise<HandoffResult> {
  const status = REPORT_STATUSES.find((known) => known === normalKey(options.status ?? ""));
  if (!status) throw new NoSuch(`--status is "${options.status}". Choose from: ${REPORT_STATUSES.join(", ")}.`);
  const usage = {
    cost_usd: amount("--cost-usd", options.costUsd),
    input_tokens: amount("--input-tokens", options.inputTokens, { whole: true }),
    output_tokens: amount("--output-tokens", options.outputTokens, { whole: true }),
    num_turns: amount("--num-turns", options.numTurns, { whole: true }),
  };
  const duration_s = amount("--duration-s", options.durationS);
  const message = options.message === "-" ? await textOf(["-"], "message") : (options.message ?? "");
  const used = Object.values(usage).some((value) => value !== undefined);
  return { status, message, duration_s, usage: used ? usage : undefined };
}

function amount(flag: string, text: string | undefined, { whole = false } = {}): number | undefined {
  if (text === undefined) return undefined;
  const value = text.trim() ? Number(text) : Number.NaN;
  if (value >= 0 && (whole ? Number.isSafeInteger(value) : Number.isFinite(value))) return value;
  throw new UserError(`${flag} is "${text}". It should be ${whole ? "a whole number" : "a number, such as 0.25"}.`);
}
