import { redactorFor } from "../../config/secrets.ts";
import { EXIT } from "../../core/errors.ts";
import { choosePlan } from "../../core/select.ts";
import { count } from "../../core/text.ts";
import { isRunning } from "../../journal/reader.ts";
import { loadProject, type Project } from "../../project/project.ts";
import { holdingLock } from "../../runtime/runtime.ts";
import { trackersOf } from "../../trackers/index.ts";
import { isStillOwed, Undelivered } from "../../trackers/undelivered.ts";
import { aboutUndelivered, failuresIn, undeliveredJson } from "../../trackers/undelivered-text.ts";
import type { Client, Reply } from "../client.ts";
import { open } from "../client.ts";

export async function retry(client: Client, { forget }: { forget?: boolean }): Promise<Reply> {
  const { root, state } = open(client);
  const before = failuresIn(root);
  if (forget) {
    const undelivered = new Undelivered(root);
    for (const failure of before) if (!isStillOwed(failure)) undelivered.forget(failure.tracker, failure.duty);
  } else if (before.length > 0) await catchUp(await loadProject(root, choosePlan(state, undefined)?.flags ?? {}));
  const left = failuresIn(root);
  const data = { undelivered: undeliveredJson(root) };
  const trying =
    "The run that is going keeps trying, with the token that it started with. For a new one: whilly stop, then whilly resume";
  const notes = left.some(isStillOwed) && isRunning(root, state) ? [trying] : [];
  if (left.length > 0) return { data, notes, text: aboutUndelivered(root).join("\n"), exitCode: EXIT.failed };
  if (before.length === 0) return { data, text: "No tracker has refused anything." };
  return { data, text: `${forget ? "Gave up" : "Settled"} ${count(before.length, "update")}. None is left.` };
}

/** Tries again whatever has failed, with the settings as they are now. */
export async function catchUp(project: Project): Promise<void> {
  const { root, settings } = project;
  const undelivered = new Undelivered(root);
  const redact = redactorFor(root, settings);
  // What is still owed is delivered by whoever holds the lock.
  await holdingLock(project, { oneCommand: true, keepSession: true }, async () => {});
  const due = undelivered.list().filter((failure) => !isStillOwed(failure));
  for (const tracker of trackersOf(root, settings)) {
    for (const failure of due.filter((it) => it.tracker === tracker.name)) {
      const { duty, place } = failure;
      // A person who has moved the card since knows better where it belongs.
      const now = place && (await tracker.placeOf?.(duty.ref).catch(() => place));
      if (now && now !== place) {
        undelivered.forget(tracker.name, duty);
        continue;
      }
      const again = await undelivered.attempt(tracker, duty, redact);
      // It is no longer in the outbox, so even after an outage it waits for the person.
      if (again) undelivered.keep({ ...failure, reason: again.reason });
      if (again?.kind === "outage") break;
    }
  }
}
