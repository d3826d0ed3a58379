import * as z from "zod";
import { STATUSES } from "../core/task.ts";
import type { Tracker } from "../ports/tracker.ts";

const ref = z.string();
const note = z.object({ key: ref, headline: ref, url: ref.nullable(), report: ref, facts: z.array(ref) });

export const outboxItemShape = z.discriminatedUnion("type", [
  z.object({ type: z.literal("move"), ref, status: z.enum(STATUSES), stage: ref.optional() }),
  z.object({ type: z.literal("label"), ref, refused: z.boolean() }),
  z.object({ type: z.literal("comment"), ref, note }),
  z.object({ type: z.literal("close"), ref }),
]);

/** One thing that a tracker is to be told. */
export type OutboxItem = z.output<typeof outboxItemShape>;

/** What has been turned off since is dropped. */
export async function carryOut(tracker: Tracker, duty: OutboxItem): Promise<void> {
  if (duty.type === "move") await tracker.move?.(duty.ref, duty.status, duty.stage);
  else if (duty.type === "label") await tracker.label?.(duty.ref, duty.refused);
  else if (duty.type === "comment") await tracker.comment?.(duty.ref, duty.note);
  else await tracker.close?.(duty.ref);
}
