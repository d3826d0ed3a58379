import { count, dollars } from "../text.ts";
import type { Message, Wordings } from "./message.ts";

/** Why a run has paused, or has ended before its work did. */
export const ENDINGS = {
  paused: (_: unknown, whilly) => `Paused. To go on: ${whilly("resume")}`,
  budget_spent: ({ spentUsd, budgetUsd }: { spentUsd: number; budgetUsd: number }, whilly) =>
    `The budget is spent: ${dollars(spentUsd)} of ${dollars(budgetUsd)}. To go on, raise it: ${whilly("resume", "--budget-usd", "AMOUNT")}`,
  turns_spent: ({ turns }: { turns: number }) => `This run has had its ${count(turns, "turn")} (max_iterations).`,
  deadline_reached: ({ deadline }: { deadline: string }) =>
    `The run reached its deadline of ${deadline} (until). All work is kept.`,
  timeout_reached: ({ span }: { span: string }) => `The run reached its timeout of ${span}. All work is kept.`,
  no_prospects: ({ late, red }: { late: Message | null; red: Message | null }, _, quote) =>
    `No more tasks start: ${[late && `${quote(late)}. All work is kept.`, red && quote(red)].filter(Boolean).join(" Also, ")}`,
  folder_stays_taken: ({ hold }: { hold: Message }, _, quote) => `${quote(hold)}.`,
  starts_stay_held: ({ hold }: { hold: Message }, _, quote) => `New tasks wait: ${quote(hold)}.`,
  set_aside: () => "All that is left waits for a person, so the next backlog goes first. All work is kept.",
  own_folder_deleted: () =>
    "Stopped, because .whilly was deleted. The worktrees are kept, and a new run takes them up.",
} satisfies Wordings;
