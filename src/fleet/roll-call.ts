import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import type { Settings } from "../config/schema.ts";
import { ServiceError } from "../core/errors.ts";
import { shortHash } from "../core/names.ts";
import { disk, writePrivate } from "../system/disk.ts";
import { jsonIn } from "../system/json.ts";
import { endpointsOf } from "./connection.ts";
import type { FleetLine } from "./line.ts";
import { firstAnswer } from "./line.ts";
import { NatsLine } from "./nats-line.ts";
import { ownServer, serverFile } from "./own-server.ts";
import { HELLO, HELLO_MS, helloSchema, ROLL_CALL } from "./protocol.ts";
import type { Standing } from "./standing.ts";
import { standingOf } from "./standing.ts";

/** Every worker that is there answers within this long, by itself if not when called. */
const ANSWERS_MS = HELLO_MS + 200;

const seenSchema = z.record(z.string(), z.object({ hello: helloSchema, atMs: z.number() }));

/** Lends the body a line to each of the fleet's accounts. Throws if the server cannot be reached. */
export async function withLines<T>(
  settings: Settings,
  root: string,
  body: (lines: { worker?: string; line: FleetLine }[]) => Promise<T>,
): Promise<T> {
  const lines = (await endpointsOf(settings, root)).map(({ worker, options }) => ({
    worker,
    line: new NatsLine(options),
  }));
  try {
    await Promise.all(lines.map(({ line }) => firstAnswer(line)));
    const [fault] = lines.map(({ line }) => line.fault);
    if (fault && lines.every(({ line }) => line.fault))
      throw new ServiceError(
        "outage",
        `${settings.fleet_url} cannot be reached (${fault}).`,
        0,
        ownServer()?.url === settings.fleet_url ? "Start it with: whilly fleet up" : "",
      );
    return await body(lines);
  } finally {
    await Promise.all(lines.map(({ line }) => line.close()));
  }
}

/** Every worker that answers now, and those that are invited or have answered before. */
export function callRoll(settings: Settings, root: string): Promise<Standing[]> {
  return withLines(settings, root, async (lines) => {
    const file = serverFile(`seen-${shortHash(settings.fleet_url ?? "")}.json`);
    const seen = seenSchema.safeParse(jsonIn(disk.read(file) ?? "")).data ?? {};
    const present = new Set<string>();
    for (const { line, worker } of lines) {
      line.listen(HELLO, (said) => {
        const hello = helloSchema.safeParse(said).data;
        if (!hello || hello.name !== (worker ?? hello.name)) return;
        seen[hello.name] = { hello, atMs: Date.now() };
        present.add(hello.name);
      });
      line.tell(ROLL_CALL, {});
    }
    await sleep(ANSWERS_MS);
    writePrivate(file, JSON.stringify(seen));
    const names = lines.flatMap(({ worker }) => worker ?? Object.keys(seen));
    return names
      .sort()
      .map((name) => standingOf(name, seen[name]?.hello, seen[name]?.atMs ?? null, !present.has(name)));
  });
}
