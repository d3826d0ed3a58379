import { basename, join } from "node:path";
import { taskOf } from "../core/queries.ts";
import type { Projection } from "../ports/projection.ts";
import type { Archive } from "./archive.ts";
import { isoTime } from "./fields.ts";
import { HTTP_TRACE } from "./files.ts";
import { excerptOf } from "./raw-log.ts";

/** How Anthropic's SDK sums up a call that was answered, when ANTHROPIC_LOG is set. */
const CALL = /^\[(log_\w+)[^\]\n]*\] (\w+) (\S+) (?:succeeded|failed) with status (\d+) in (\d+)ms/gm;

/** `tasks/http_trace.jsonl`: with `trace_http`, the API calls that an agent printed, added when its terminal closes. */
export const httpTrace = (archive: Archive): Projection => ({
  name: "http_trace",
  delivery: "at least once",
  hear(event, state) {
    if (!archive.settings.trace_http || event.type !== "terminal_closed") return;
    const log = taskOf(state, event)?.logs.find(({ role, path }) => role === "agent" && path === event.log)?.path;
    if (!log) return;
    const path = join(archive.folder(state), HTTP_TRACE);
    const about = { ts: isoTime(event.atMs), event: "http_call", task_id: event.task };
    return async () => {
      const lines = [...((await excerptOf(log)) ?? "").matchAll(CALL)].map(([, call, method, url, status, ms]) => {
        const fields = { call, method: method?.toUpperCase(), url, status: Number(status), duration_ms: Number(ms) };
        return archive.json({ ...about, ...fields, log });
      });
      if (lines.length > 0) archive.append(path, event, lines.join(""), basename(log));
    };
  },
});
