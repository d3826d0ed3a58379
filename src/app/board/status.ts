import { join } from "node:path";
import * as z from "zod";
import { count } from "../../core/text.ts";
import { disk } from "../../system/disk.ts";
import { jsonIn } from "../../system/json.ts";
import { boardUrlOf } from "../../trackers/github/workflow.ts";
import { trackersOf } from "../../trackers/index.ts";
import { readOutbox } from "../../trackers/outbox.ts";
import { aboutUndelivered, undeliveredJson } from "../../trackers/undelivered-text.ts";
import type { Client, Reply } from "../client.ts";
import { boardContext } from "./open.ts";

const imported = z.object({
  source: z.object({ repo: z.string(), url: z.string().optional(), fetched_at: z.string() }),
  tasks: z.array(z.unknown()),
});

/** It reads only files, so it answers during an outage. */
export function boardStatus(client: Client): Reply {
  const { root, settings } = boardContext(client);
  const url = boardUrlOf(root, settings);
  const imports = disk
    .list(root)
    .filter((name) => /^tasks-.*\.json$/.test(name))
    .flatMap((backlog) => {
      const { data } = imported.safeParse(jsonIn(disk.read(join(root, backlog)) ?? ""));
      return data ? { backlog, ...data.source, tasks: data.tasks.length } : [];
    });
  const trackers = trackersOf(root, settings).map((tracker) => {
    const { told, owed } = readOutbox(root, tracker.name);
    return {
      name: tracker.name,
      followed: Object.keys(told).length,
      owed: owed.map(({ type, ref }) => ({ type, ref })),
    };
  });
  const owing = (owed: unknown[]) =>
    owed.length > 0 ? `${count(owed.length, "update")} owed (whilly board sync)` : "nothing owed";
  const lines = [
    url ? `Board: ${url}` : "No board is configured.",
    ...imports.map(
      (it) => `${it.backlog}: ${count(it.tasks, "task")} from ${it.url ?? it.repo}, last changed ${it.fetched_at}`,
    ),
    ...trackers
      .filter((it) => it.followed > 0)
      .map(({ name, followed, owed }) => `${name}: follows ${count(followed, "task")}, ${owing(owed)}`),
    ...aboutUndelivered(root),
  ];
  return { data: { url, imports, trackers, undelivered: undeliveredJson(root) }, text: lines.join("\n") };
}
