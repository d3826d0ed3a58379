import type { NewEvent } from "../core/events.ts";
import { redacted } from "../core/secrets.ts";
import { blankedSpec } from "../core/task-text.ts";

/** The fields that hold words for a person or an agent. Others, such as paths, ids and commands, are acted on. */
const PROSE = new Set([
  ...["text", "message", "reason", "why", "summary", "output", "printed", "diagnosis"],
  ...["excerpt", "ending", "warnings", "question", "answer"],
]);

/** A step's own value, and a command's result, may be text that is yet to be written to the person's files. */
const OPAQUE = new Set(["value", "data"]);

/** These copy the settings or the pipeline, or are compared with a fresh text. */
const VERBATIM = new Set<NewEvent["type"]>(["plan_opened", "task_started", "task_rewound", "starts_held"]);

/** The event with the secrets in its prose blanked. What a restart must read back exactly is left as it is. */
export function withProseBlanked(event: NewEvent, redact: (text: string) => string): unknown {
  const blanked = (value: unknown, field: string, isMessage = false): unknown => {
    if (OPAQUE.has(field)) return value;
    // A message's values are the words of its text.
    if ((field === "params" || field === "actions") && isMessage) return redacted(value, redact);
    if (typeof value === "string") return PROSE.has(field) ? redact(value) : value;
    if (Array.isArray(value)) return value.map((item) => blanked(item, field));
    if (value === null || typeof value !== "object" || "toJSON" in value) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, part]) => [name, blanked(part, name, "code" in value)]),
    );
  };
  if (event.type === "task_defined") return { ...event, spec: blankedSpec(event.spec, redact) };
  return VERBATIM.has(event.type) ? event : blanked(event, "");
}
