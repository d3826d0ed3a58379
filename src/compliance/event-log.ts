import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import * as z from "zod";
import { isInside, ownFiles } from "../config/places.ts";
import { EVENTS } from "../logs/files.ts";
import type { Project } from "../project/project.ts";
import { disk, orMissing } from "../system/disk.ts";
import { jsonIn } from "../system/json.ts";
import type { RunHistory } from "./past.ts";

const lineSchema = z.object({
  seq: z.number(),
  ts: z.string(),
  event: z.string(),
  commit: z.unknown().optional(),
  verified: z.unknown().optional(),
});

export interface EventLog {
  files: string[];
  /** The last event that has been written out. The rest follows while a controller runs, or when one next does. */
  writtenSeq: number;
  lines: z.output<typeof lineSchema>[];
}

/** The lines of `whilly_events.jsonl` in every run's log folder, less those of Python Whilly or an earlier journal. */
export function readEventLog({ root, places }: Project, { runs, state, beganAtMs }: RunHistory): EventLog {
  const cursor = Number.parseInt(disk.read(join(ownFiles(root).cursors, "event_files")) ?? "", 10);
  const log: EventLog = { files: [], writtenSeq: Number.isNaN(cursor) ? state.seq : cursor, lines: [] };
  for (const folder of new Set([places.logs, ...runs.flatMap(({ terms }) => terms?.logs ?? [])])) {
    const path = join(folder, EVENTS);
    const text = orMissing(() => readFileSync(path, "utf8"));
    if (text === null) continue;
    log.files.push(isInside(root, path) ? relative(root, path) : path);
    for (const line of text.split("\n").map(parse))
      if (line && beganAtMs !== null && Date.parse(line.ts) >= beganAtMs) log.lines.push(line);
  }
  return log;
}

/** A crash can tear a line. Its event then counts as missing, unless it was written again. */
const parse = (text: string) => lineSchema.safeParse(jsonIn(text)).data;
