import { setTimeout as sleep } from "node:timers/promises";
import { ownFiles } from "../config/places.ts";
import { isLocked } from "../journal/lock.ts";
import { trackersOwed } from "./outbox.ts";
import { type DeliveryFailure, failureText, isStillOwed, Undelivered } from "./undelivered.ts";

const MAX_LISTED = 10;
const POLL_MS = 50;
const TIMEOUT_MS = 20_000;

export const RETRY = "whilly board retry";

export const failuresIn = (root: string): DeliveryFailure[] => new Undelivered(root).list();

export const undeliveredJson = (root: string) =>
  failuresIn(root).map(({ tracker, duty, kind, reason }) => ({
    tracker,
    ref: duty.ref,
    type: duty.type,
    kind,
    reason,
  }));

/** What the trackers have not taken, and what to type. No lines if they have taken it all. */
export function aboutUndelivered(root: string): string[] {
  const failures = failuresIn(root);
  if (failures.length === 0) return [];
  const rest = failures.length - MAX_LISTED;
  const giveUp = failures.every(isStillOwed) ? "" : `. To give it up: ${RETRY} --forget`;
  return [
    ...failures.slice(0, MAX_LISTED).map(failureText),
    ...(rest > 0 ? [`And ${rest} more: see whilly doctor`] : []),
    `Once that is mended, or done by hand: ${RETRY}${giveUp}`,
  ];
}

/** A run that is going tells the trackers after it has answered a command. One that is failing is not waited for. */
export async function trackersHaveAnswered(root: string): Promise<void> {
  const { lock } = ownFiles(root);
  const isFailing = (name: string) => failuresIn(root).some((it) => it.tracker === name && isStillOwed(it));
  const untilMs = performance.now() + TIMEOUT_MS;
  while (!trackersOwed(root).every(isFailing) && isLocked(lock) && performance.now() < untilMs) await sleep(POLL_MS);
}
