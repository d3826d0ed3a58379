import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Settings } from "../../config/schema.ts";
import { UserError } from "../../core/errors.ts";
import { STATUSES, type Status } from "../../core/task.ts";
import { parseJson, withNormalKeys } from "../../system/json.ts";
import { readTextFile } from "../../system/text-file.ts";
import { bare } from "./project.ts";

export const WORKFLOW_FILE = ".whilly/workflow.json";

/** For each status: its event in the workflow file, its usual column, and what else a board may call that. */
export const STAGES: Record<Status, { event: string; column: string; aliases: string[] }> = {
  pending: { event: "ready", column: "Todo", aliases: ["todo", "ready", "backlog", "up next"] },
  in_progress: { event: "picked_up", column: "In Progress", aliases: ["in progress", "doing", "wip", "started"] },
  done: { event: "in_review", column: "In Review", aliases: ["review"] },
  merged: { event: "done", column: "Done", aliases: ["done", "closed", "merged", "complete", "shipped"] },
  failed: { event: "failed", column: "Failed", aliases: ["failed", "error", "stuck"] },
  skipped: {
    event: "refused",
    column: "Refused",
    aliases: ["refused", "rejected", "cancelled", "won't do", "blocked"],
  },
  blocked: { event: "blocked", column: "On Hold", aliases: ["on hold", "blocked", "paused"] },
  human_loop: { event: "human_loop", column: "Human Loop", aliases: ["human", "needs input", "waiting"] },
};

const table = <Value extends z.ZodType>(value: Value) =>
  z.preprocess(withNormalKeys, z.record(z.string(), value, { error: "should be an object" })).default({});
const name = z.string({ error: "should be a column's name" }).trim();
const schema = z.preprocess(
  withNormalKeys,
  z.looseObject(
    {
      version: z.coerce.number().max(1, { error: "is from a newer whilly" }).default(1),
      board: z
        .preprocess(withNormalKeys, z.looseObject({ url: z.string({ error: "should be a URL" }).optional() }))
        .optional(),
      /** An empty name leaves the card where it is. */
      events: table(name),
      aliases: table(z.preprocess((value) => [value].flat(), z.array(name))),
    },
    { error: "should be an object" },
  ),
);
type Workflow = z.output<typeof schema>;

export function readWorkflow(root: string): Workflow {
  const path = join(root, WORKFLOW_FILE);
  const given = existsSync(path) ? parseJson(readTextFile(path, WORKFLOW_FILE).text, WORKFLOW_FILE).value : {};
  const { data, error } = schema.safeParse(given);
  if (data) return data;
  const [issue] = error.issues;
  throw new UserError(
    `${WORKFLOW_FILE}: ${issue?.path.join(".") || "it"} ${issue?.message}. Correct it, or delete the file.`,
  );
}

export interface Placing {
  status: Status;
  /** The name that is asked for. Empty if the card is to stay. */
  wanted: string;
  /** The board's column for it; null if there is none. */
  column: string | null;
  by: "setting" | "workflow" | "name" | "alias";
}

/** The settings, then the workflow file, then the usual name, then a name that holds an alias. */
export function placingsOn(
  columns: string[],
  settings: Settings,
  { events, aliases }: Workflow,
): Record<Status, Placing> {
  const named = (wanted: string) => columns.find((own) => bare(own) === bare(wanted)) ?? null;
  const isAnothers = (own: string, status: Status) =>
    STATUSES.some((other) => other !== status && bare(own) === bare(STAGES[other].column));
  const place = (status: Status): Placing => {
    const { event, column: usual, aliases: known } = STAGES[status];
    const set = settings.project_board_status_mapping[status];
    const saved = events[event];
    const chosen = set ?? saved;
    if (chosen !== undefined)
      return { status, wanted: chosen, column: named(chosen), by: set ? "setting" : "workflow" };
    if (named(usual)) return { status, wanted: usual, column: named(usual), by: "name" };
    // "Ready for review" is no place for a task that is ready to start.
    const free = columns.filter((own) => !isAnothers(own, status) && (status === "done" || !/review/i.test(own)));
    const [alike = null] = [...(aliases[event] ?? []), ...known].flatMap((alias) =>
      free.filter((own) => alias && bare(own).includes(bare(alias))),
    );
    return { status, wanted: usual, column: alike, by: "alias" };
  };
  return Object.fromEntries(STATUSES.map((status) => [status, place(status)])) as Record<Status, Placing>;
}

/** Null if none is named, or it is turned off. */
export function boardUrlOf(root: string, settings: Settings): string | null {
  if (settings.project_board_enabled === false) return null;
  return settings.project_board_url ?? readWorkflow(root).board?.url ?? null;
}
