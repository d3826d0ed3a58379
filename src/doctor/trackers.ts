import { failureText } from "../trackers/undelivered.ts";
import { failuresIn, RETRY } from "../trackers/undelivered-text.ts";
import type { DoctorContext } from "./context.ts";
import { type Finding, finding, ok, warning } from "./note.ts";

/** It reads what was kept of each failure, and asks no service. */
export function examineTrackers({ root }: DoctorContext): Finding[] {
  const notes = failuresIn(root).map((failure) =>
    failure.kind === "outage"
      ? warning("tracker_unreachable", failureText(failure), RETRY)
      : finding("tracker_refused", failureText(failure), RETRY),
  );
  return notes.length > 0 ? notes : [ok("trackers", "No tracker has refused anything")];
}
