import * as z from "zod";
import type { Signal } from "../../ports/signal.ts";
import { question } from "../waits.ts";

/** Codex gives the cause as a bare name, or as a name with the HTTP status, which is null if there was no answer. */
export const failureSchema = z.object({
  message: z.string().catch(""),
  codex_error_info: z
    .union([z.string(), z.record(z.string(), z.object({ http_status_code: z.number().nullish() }))])
    .catch("other"),
});

const AUTH_STATUSES = [401, 402, 403, 404];
const AUTH_WORDS = /missing environment variable|(log|sign) in again|\bmodel\b.*(not supported|not exist|not found)/i;
const TRANSIENT_CAUSES = /server|rate_limit|connection|stream|too_many/;
const TRANSIENT_WORDS = /disconnected|timed out|rate limit|at capacity/i;

/** What a turn that ended in an error means for whilly. */
export function failureSignal({ message: text, codex_error_info }: z.infer<typeof failureSchema>, now: Date): Signal {
  const [cause, detail] =
    typeof codex_error_info === "string" ? [codex_error_info] : (Object.entries(codex_error_info)[0] ?? []);
  if (cause === "usage_limit_exceeded") {
    // An empty account has the same cause, and no wait will fill it.
    if (!/usage limit/i.test(text)) return { type: "error", kind: "auth", text };
    return { type: "limit", resets_at: resetTime(text, now) };
  }
  // Older releases give the status only in the message.
  const status = detail?.http_status_code ?? Number(/^unexpected status (\d+)/.exec(text)?.[1]);
  if (cause === "unauthorized" || AUTH_STATUSES.includes(status) || AUTH_WORDS.test(text)) {
    return { type: "error", kind: "auth", text };
  }
  if (status >= 500 || TRANSIENT_CAUSES.test(cause ?? "") || TRANSIENT_WORDS.test(text))
    return { type: "error", kind: "transient", text };
  return question(`Codex stopped: ${text}`);
}

/** Reads "try again at 3:05 PM" or "at Jan 2nd, 2027 3:05 PM". That is local time without its seconds, so it rounds up. */
function resetTime(message: string, now: Date): string | undefined {
  const [, day, year, time] = /try again at (?:(\w+ \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const at = time ? Date.parse(`${day ? `${day} ${year}` : now.toDateString()} ${time}`) : Number.NaN;
  return Number.isNaN(at) ? undefined : new Date(at + 60_000).toISOString();
}
