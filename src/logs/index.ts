import type { Projection } from "../ports/projection.ts";
import type { Archive } from "./archive.ts";
import { eventFiles } from "./event-files.ts";
import { expiry } from "./expiry.ts";
import { httpTrace } from "./http-trace.ts";
import { prompts } from "./prompts.ts";
import { reports } from "./reports.ts";
import { runLog } from "./run-log.ts";
import { signalBlanking } from "./signal-blanking.ts";
import { taskLogs } from "./task-logs.ts";

/** The projections that write the files in the log folder. */
export const recordKeepers = (archive: Archive): Projection[] =>
  [expiry, prompts, eventFiles, runLog, taskLogs, signalBlanking, httpTrace, reports].map((keeper) => keeper(archive));
