import { UserError } from "../../core/errors.ts";
import { didYouMean } from "../../core/nearest.ts";
import { shorten } from "../../core/text.ts";
import { SETTINGS } from "../keys/index.ts";
import { type Settings, settingsSchema } from "../schema.ts";
import { type Given, LAYERS } from "./given.ts";

/** What is wrong with the value, as a sentence that names its origin. */
export function faultIn({ key, path, value, origin }: Given): string | undefined {
  const nested = path.reduceRight((inner, name) => ({ [name]: inner }), value);
  // The rest of its table may come from another layer.
  const isAboutIt = (at: PropertyKey[]) => at.length < path.length || path.every((name, index) => at[index] === name);
  const issue = settingsSchema.shape[key].safeParse(nested).error?.issues.find((found) => isAboutIt(found.path));
  if (!issue || isEmptyTable(value, path)) return undefined;
  const { kind } = SETTINGS[key];
  const hidden = kind === "secret" || kind === "url" || typeof value === "object" || path.length > 0;
  const actual = hidden ? "" : `, not ${shorten(JSON.stringify(value), 60)}`;
  const hint = typeof kind === "string" ? "" : didYouMean(String(value), kind);
  return `${[origin, ...issue.path.slice(path.length)].join(".")} ${issue.message}${actual}.${hint}`;
}

const isEmptyTable = (value: unknown, path: string[]): boolean => path.length === 1 && JSON.stringify(value) === "{}";

/** Of the values given for each place, the one that counts. They come in the order of their layers. */
export function winners(given: Given[]): Given[] {
  const firm = given.filter(({ fallback }) => !fallback);
  const stands = ({ fallback, rivals }: Given) => fallback && !firm.some(({ key }) => rivals?.includes(key));
  const ordered = [...given.filter(stands), ...firm];
  const won = new Map(ordered.map((one) => [[one.key, ...one.path].join("\n"), one]));
  const worktree = won.get("worktree");
  const isolation = won.get("isolation");
  const rank = (one: Given | undefined) => LAYERS.indexOf(one?.layer ?? "default");
  if (worktree && settingsSchema.shape.worktree.parse(worktree.value) === false && rank(worktree) > rank(isolation)) {
    won.set("isolation", { ...worktree, key: "isolation", value: "none" });
  }
  return [...won.values()];
}

/** Each value is sound by itself, but a table may still lack a key. */
export function merge(won: Given[]): Settings {
  const document: Record<string, unknown> = Object.create(null);
  for (const { key, path, value } of won.toSorted((a, b) => a.path.length - b.path.length)) {
    const names = [key, ...path];
    let table = document;
    for (const name of names.slice(0, -1)) {
      table[name] = Object.assign(Object.create(null), table[name]);
      table = table[name] as typeof table;
    }
    table[names.at(-1) ?? key] = value;
  }
  const { data, error } = settingsSchema.safeParse(document);
  if (data) return data;
  const [key, name, field] = (error.issues[0]?.path ?? []).map(String);
  const place = won.findLast((one) => one.key === key && one.path[0] === name)?.origin.replace(/: .*/, "");
  throw new UserError(`${place}: [${key}.${name}] has no ${field}, which ${error.issues[0]?.message}.`);
}
