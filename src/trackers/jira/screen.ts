import * as z from "zod";
import type { Settings } from "../../config/schema.ts";
import { ServiceError } from "../../core/errors.ts";
import { STATUSES, type Status } from "../../core/task.ts";
import { listed } from "../../core/text.ts";
import { isTable } from "../../system/json.ts";

const SETTING = "[jira.transition_fields]";
const MAX_LISTED = 30;
const ACCOUNT_ID = /^([\da-f]{24}|\w+:[\da-f-]{36})$/i;

const word = z.union([z.string(), z.number()]).transform(String).optional().catch(undefined);
const choice = z.object({ id: word, name: word, value: word }).catch({});
const field = z.object({
  name: z.string(),
  required: z.boolean().nullish(),
  operations: z.array(z.string()).nullish(),
  schema: z.object({ type: word, items: word, system: word, custom: word }).nullish(),
  allowedValues: z.array(choice).nullish(),
});

/** The fields that a transition asks for, by id. */
export const screenShape = z
  .record(z.string(), field)
  .nullish()
  .transform((fields) => fields ?? {});

type TransitionScreen = z.output<typeof screenShape>;
type Field = z.output<typeof field>;

export const isSame = (one: string | undefined, other: string): boolean => one?.toLowerCase() === other.toLowerCase();

/** What the setting gives for a move to this status. The status's own table comes last, and wins. */
export function givenFor(status: Status, setting: Settings["jira_transition_fields"]): [string, unknown][] {
  const own = setting[status];
  const common = Object.entries(setting).filter(
    ([name, value]) => !(isTable(value) && STATUSES.some((it) => it === name)),
  );
  return [...common, ...Object.entries(isTable(own) ? own : {})];
}

/** The part of a transition's request that fills its screen in. Jira refuses a field that the screen lacks. */
export function filledIn(screen: TransitionScreen, given: [string, unknown][], version: string) {
  const fields: Record<string, unknown> = {};
  const update: Record<string, unknown> = {};
  for (const [id, field] of fillable(screen)) {
    const value = given.findLast(([name]) => isSame(id, name) || isSame(field.name, name))?.[1];
    if (value === undefined) continue;
    const items = [value].flat().map((item) => spelt(item, field, version));
    if (field.schema?.type !== "array") fields[id] = Array.isArray(value) ? items : items[0];
    // To set a list would take away the labels or versions that the ticket has.
    else if (field.operations?.includes("add")) update[id] = items.map((add) => ({ add }));
    else fields[id] = items;
  }
  return { ...(Object.keys(fields).length > 0 && { fields }), ...(Object.keys(update).length > 0 && { update }) };
}

/** A comment that comes with a transition could reach a service desk's customer. */
const fillable = (screen: TransitionScreen) => Object.entries(screen).filter(([id]) => id !== "comment");

/** A table is taken to be in Jira's own shape already. */
function spelt(given: unknown, field: Field, version: string): unknown {
  if (typeof given === "object") return given;
  const text = String(given);
  const { type, items = type, system = "", custom = "" } = field.schema ?? {};
  if (field.allowedValues?.length) {
    const choices = field.allowedValues;
    const chosen = choices.find((it) => isSame(it.name ?? it.value, text)) ?? choices.find(({ id }) => id === text);
    if (chosen) return { id: chosen.id };
    throw new ServiceError("refused", `"${text}" under ${SETTING} is no value of ${described(field)}.`);
  }
  if (items === "user") return ACCOUNT_ID.test(text) ? { accountId: text } : { name: text };
  if (items === "number") return Number.isNaN(Number(text)) ? text : Number(text);
  const isRich = ["description", "environment"].includes(system) || custom.endsWith(":textarea");
  if (!isRich || version !== "3") return text;
  return { type: "doc", version: 1, content: [{ type: "paragraph", content: [{ type: "text", text }] }] };
}

function described({ name, allowedValues }: Field): string {
  const values = (allowedValues ?? []).flatMap((it) => it.name ?? it.value ?? []);
  return values.length > 0 ? `${name} (one of: ${listed(values, MAX_LISTED)})` : name;
}

/** What to do about a refusal. `faulted` has the ids that Jira named, which a workflow's validator often does not. */
export function adviceOn(screen: TransitionScreen, faulted: string[], sent: ReturnType<typeof filledIn>): string {
  const all = fillable(screen);
  const empty = all.filter(([id]) => !(id in { ...sent.fields, ...sent.update }));
  const wanted = [...all.filter(([id]) => faulted.includes(id)), ...empty.filter(([, { required }]) => required)];
  const names = (some: typeof all) => [...new Set(some.map(([, it]) => described(it)))].join("; ");
  if (wanted.length > 0) return `Under ${SETTING}, give: ${names(wanted)}.`;
  if (empty.length > 0) return `If it lacks one of these, give that under ${SETTING}: ${names(empty)}.`;
  return "The transition has no field left for whilly to fill in, so mend the ticket in Jira.";
}
