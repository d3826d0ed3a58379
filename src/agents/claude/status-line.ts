import * as z from "zod";
import { shellWord } from "../../core/text.ts";
import { optional } from "../lenient.ts";
import { epochSeconds, quotaSignal } from "../quota.ts";
import { WINDOWS } from "./shapes.ts";
import { usersStatusLine } from "./user-files.ts";

/** The status line's input is the interface's only live account of cost and quota. This logs it, then runs the user's own. */
export function statusLineSettings(log: string) {
  const theirs = usersStatusLine();
  const keep = `whilly_input=$(cat); printf '%s\\n' "$whilly_input" >> ${shellWord(log)}; : > ${flagOf(log)}`;
  const command = theirs ? `${keep}; printf '%s\\n' "$whilly_input" | (\n${theirs.command}\n)` : keep;
  return { statusLine: { ...theirs, type: "command", command } };
}

/**
 * A hook for the end of a tool. The status line runs only after a pause of 0.3 s, so a quick enough model would spend
 * unseen for ever. This makes that pause if the status line has not run since the last tool.
 */
export function awaitStatusLine(log: string) {
  const wait = `for _ in $(seq 12); do [ -e ${flagOf(log)} ] && break; sleep 0.05; done`;
  return { hooks: [{ type: "command", command: `cat >/dev/null; ${wait}; rm -f ${flagOf(log)}` }] };
}

const flagOf = (log: string): string => shellWord(`${log}.fresh`);

const statusSchema = z.object({
  session_id: z.string(),
  model: optional(z.object({ id: z.string() })),
  cost: z.object({ total_cost_usd: z.number() }),
  rate_limits: z
    .record(z.string(), optional(z.object({ used_percentage: z.number(), resets_at: epochSeconds })))
    .catch({})
    .transform((windows) =>
      WINDOWS.flatMap((name) => {
        const window = windows[name];
        return window ? quotaSignal(name, Number(window.used_percentage.toFixed(2)), window.resets_at) : [];
      }),
    ),
});

export const readStatus = (json: unknown) => statusSchema.safeParse(json).data;
