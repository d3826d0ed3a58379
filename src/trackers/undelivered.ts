import { join } from "node:path";
import * as z from "zod";
import { ownFiles } from "../config/places.ts";
import { messageOf, ServiceError, UserError } from "../core/errors.ts";
import { shortHash } from "../core/names.ts";
import { oneLine } from "../core/text.ts";
import type { Tracker } from "../ports/tracker.ts";
import { disk } from "../system/disk.ts";
import { jsonIn } from "../system/json.ts";
import { carryOut, type OutboxItem, outboxItemShape } from "./outbox-item.ts";

const stored = z.object({
  tracker: z.string(),
  duty: outboxItemShape,
  kind: z.enum(["outage", "denied", "missing", "refused"]),
  reason: z.string(),
  waitMs: z.number(),
  /** Where the card was when its move was refused. */
  place: z.string().optional(),
});

/** A duty whose last try failed. */
export type DeliveryFailure = z.output<typeof stored>;

/** The outbox keeps it, and tries again. Any other waits for `whilly board retry`. */
export const isStillOwed = ({ kind }: DeliveryFailure): boolean => kind === "outage" || kind === "denied";

const UNDONE = { move: "moved", label: "labelled", comment: "commented on", close: "closed" };

export const failureText = (failure: DeliveryFailure): string =>
  `${failure.tracker}: ${failure.duty.ref} was not ${UNDONE[failure.duty.type]}. ${failure.reason}${isStillOwed(failure) ? " It catches up later." : ""}`;

/**
 * What the trackers have failed to take. Each failure has a file to itself, so that a command with mended settings can
 * try it again beside a controller that still has the old ones.
 */
export class Undelivered {
  readonly #folder: string;

  constructor(root: string) {
    this.#folder = ownFiles(root).undelivered;
  }

  list(): DeliveryFailure[] {
    return disk
      .list(this.#folder)
      .filter((name) => name.endsWith(".json"))
      .flatMap((name) => stored.safeParse(jsonIn(disk.read(join(this.#folder, name)) ?? "")).data ?? [])
      .sort((a, b) => failureText(a).localeCompare(failureText(b), "en", { numeric: true }));
  }

  /** Tries once. A success ends any earlier failure of that type for that card. */
  async attempt(tracker: Tracker, duty: OutboxItem, redact: (text: string) => string): Promise<DeliveryFailure | null> {
    try {
      await carryOut(tracker, duty);
      this.forget(tracker.name, duty);
      return null;
    } catch (error) {
      const { kind, fact, waitMs } = asServiceError(error);
      const reason = redact(oneLine(kind === "outage" ? fact : messageOf(error)));
      const isStuck = duty.type === "move" && kind === "refused";
      const place = isStuck ? await tracker.placeOf?.(duty.ref).catch(() => undefined) : undefined;
      return { tracker: tracker.name, duty, kind, reason, waitMs, place };
    }
  }

  keep(failure: DeliveryFailure): void {
    disk.write(this.#fileOf(failure.tracker, failure.duty), JSON.stringify(failure));
  }

  forget(tracker: string, duty: Pick<OutboxItem, "type" | "ref">): void {
    disk.remove(this.#fileOf(tracker, duty));
  }

  #fileOf(tracker: string, { type, ref }: Pick<OutboxItem, "type" | "ref">): string {
    return join(this.#folder, `${shortHash(JSON.stringify([tracker, type, ref]), 16)}.json`);
  }
}

function asServiceError(error: unknown): ServiceError {
  if (error instanceof ServiceError) return error;
  return new ServiceError(error instanceof UserError ? "denied" : "refused", messageOf(error));
}
