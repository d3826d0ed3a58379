import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { disk } from "../../system/disk.ts";
import { readJson } from "../../system/json.ts";

// What Claude Code keeps for the user. whilly only reads it.

export const configFolder = () => process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");

const settingsSchema = z.object({ statusLine: z.looseObject({ command: z.string() }) });

/** The status line that Claude Code would show in this folder. */
export const usersStatusLine = () =>
  [".claude/settings.local.json", ".claude/settings.json", join(configFolder(), "settings.json")]
    .map((file) => readJson(file, settingsSchema)?.statusLine)
    .find(Boolean);

const processSchema = z.object({ sessionId: z.string(), status: z.string(), statusUpdatedAt: z.number().catch(0) });

export interface Activity {
  status: string;
  sinceMs: number;
}

/** What the interface says that it is doing, such as `busy`, `idle` or `waiting`. Not every release says. */
export function activityOf(session: string): Activity | undefined {
  const folder = join(configFolder(), "sessions");
  const records = disk.list(folder).flatMap((name) => {
    const file = join(folder, name);
    const record = name.endsWith(".json") ? readJson(file, processSchema) : undefined;
    if (record?.sessionId !== session) return [];
    return {
      status: record.status,
      sinceMs: record.statusUpdatedAt,
      at: fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0,
    };
  });
  // A process that was killed leaves its record behind.
  return records.sort((a, b) => b.at - a.at)[0];
}
