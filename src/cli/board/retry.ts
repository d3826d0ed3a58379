import { redactorFor } from "../../config/secrets.ts";
import { EXIT } from "../../core/errors.ts";
import { choosePlan } from "../../core/select.ts";
import { count } from "../../core/text.ts";
import { isRunning } from "../../journal/reader.ts";
import { loadProject, type Project } from "../../project/project.ts";
import { holdingLock } from "../../runtime/runtime.ts";
import { note, say, sayJson } from "../../terminal/output.ts";
import { trackersOf } from "../../trackers/index.ts";
import { isStillOwed, Undelivered } from "../../trackers/undelivered.ts";
import { aboutUndelivered, failuresIn, undeliveredJson } from "../../trackers/undelivered-text.ts";
import { here } from "../here.ts";

export async function retry({ forget, json }: { forget?: boolean; json?: boolean }): Promise<void> {
  const { root, state } = here();
  const before = failuresIn(root);
  if (forget) {
    const undelivered = new Undelivered(root);
    for (const failure of before) if (!isStillOwed(failure)) undelivered.forget(failure.tracker, failure.duty);
  } else if (before.length > 0) await catchUp(await loadProject(root, choosePlan(state, undefined)?.flags ?? {}));
  const left = failuresIn(root);
  if (left.length > 0) process.exitCode = EXIT.failed;
  if (json) return sayJson({ undelivered: undeliveredJson(root) });
  if (left.some(isStillOwed) && isRunning(root, state))
    note(
      "The run that is going keeps trying, with the token that it started with. For a new one: whilly stop, then whilly resume",
    );
  if (left.length > 0) return say(aboutUndelivered(root).join("\n"));
  if (before.length === 0) return say("No tracker has refused anything.");
  say(`${forget ? "Gave up" : "Settled"} ${count(before.length, "update")}. None is left.`);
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
