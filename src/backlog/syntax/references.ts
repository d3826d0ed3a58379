import { pushTo } from "../../core/lists.ts";
import type { Entry } from "../../ports/format.ts";
import { wordsOf } from "../likeness.ts";
import { isTaskWord, keyOf, type Label, labelOf } from "./labels.ts";

// Dependencies as people write them: "(depends: #T1)", "Depends on: Tasks 1 and 2", "blocked by AUTH-3".

export const DEPENDS =
  "depends? (?:up)?on|depends?|dependenc(?:y|ies)|deps?|dependson|blocked[ -]by|requires?|prerequisites?|prereqs?|needs|after|依[赖賴]于?|依存(?:タスク|関係)?|前置(?:任务|条件)?|前提|의존성?|선행(?: 작업)?|зависит от|зависимост[ьи]|после|depende de|depend[eê]ncias?|dependencia|abhängig von|abhängigkeiten|dépend de|dépendances?";
const CUE = new RegExp(
  String.raw`(?<!\p{sc=Latin})(?:${DEPENDS})(?!\p{sc=Latin})[*_\s]*([:：=])?[*_\s]*([^\n|)）]{1,300})`,
  "giu",
);
const SEPARATOR = /\s*(?:[,;，、&+/]|\s(?:and|и|y|e|und|et)\s)\s*|(?<=\d)\s+(?=#|[A-Z]+-?\d)/u;
export const NONE = /^[\s*_`]*(?:$|[-–—]|none|nothing|no\b|n\/a|无|なし|없음|нет|ninguna|nenhuma|keine|aucune)/iu;
const RANGE =
  /^(.*?)(\d{1,3})\s*(?:[–~〜-]|\.\.|through|to|a|bis|至|到)\s*(?:\p{L}+[ -]?)?(?:[\d.]+\.)?(\d{1,3})(?![\d.]\d)/u;
const TAG = /(?<![\w&/])#([\p{L}\p{N}][\p{L}\p{N}_.-]*)/gu;

/** An entry, with the text in which it may name others and be named. */
interface Mentioner {
  entry: Entry;
  label: Label | null;
  text: string;
}

const plainly = (title: string): string => wordsOf(title).join(" ");

/** Has each entry follow those that its text says it depends on. A name that is nobody's here is passed over. */
export function followReferences(all: Mentioner[]): void {
  const asking = all.filter(({ text }) => text.search(CUE) >= 0);
  if (asking.length === 0) return;
  const named = new Map<string, Entry[]>();
  for (const mentioner of all) for (const name of namesOf(mentioner)) pushTo(named, name, mentioner.entry);

  for (const { entry, label, text } of asking) {
    // Where numbers start again in each phase, the nearest is meant.
    const distance = ({ offset }: Entry) => Math.abs(offset - entry.offset) * (offset > entry.offset ? 4 : 1);
    const find = (names: string[]) =>
      names
        .map((name) => named.get(name)?.filter((other) => other !== entry) ?? [])
        .find((entries) => entries.length > 0)
        ?.reduce((best, other) => (distance(other) < distance(best) ? other : best));
    const found = [...text.matchAll(CUE)].flatMap(({ 1: colon, 2: list = "", index }) => {
      const others = referencesIn(list, label, Boolean(colon)).flatMap((names) => find(names) ?? []);
      // Running prose about a later task, such as "after Task 4 this goes", does not put that first.
      const isStated = colon || !text.slice(0, index).includes("\n");
      return isStated ? others : others.filter(({ offset }) => offset < entry.offset);
    });
    entry.follows = [...new Set([...(entry.follows ?? []), ...found])];
  }
}

function namesOf({ entry, label, text }: Mentioner): string[] {
  const own = (text.split("\n", 1)[0] ?? "").replace(CUE, "");
  const tags = [...own.matchAll(TAG)].map(([, tag = ""]) => tag.replace(/\.$/, ""));
  const ids = [...tags, ...[...own.matchAll(/[[(`]([A-Z]+-?\d[\d.]*)[\])`]/g)].map(([, id = ""]) => id)];
  const labels = [label, ...ids.map(labelOf)].flatMap((it) =>
    it ? [keyOf(it), it.kind === "phase" ? "" : `any ${it.number}`] : [],
  );
  const title = label ? label.rest : entry.title.replace(CUE, "");
  return [...new Set([...labels, ...[entry.id, ...tags, title].map(plainly)])].filter(Boolean);
}

/** For each thing in a list, the names that it may go by, likeliest first. */
function referencesIn(list: string, own: Label | null, isDeclared: boolean): string[][] {
  if (NONE.test(list)) return [];
  let last = own;
  const parts = list.replace(/\s*[(（][^)）]*(?:[)）]|$)/g, "").split(SEPARATOR);
  return parts.flatMap((part, index) => {
    const label = labelOf(part);
    const isBare = label !== null && !label.word;
    // "Needs 2 days" names no task.
    if (isBare && !part.includes("#") && /^\p{L}/u.test(label.rest) && !(isDeclared && label.number.includes(".")))
      return [];
    if (!label) return isDeclared || /^\s*[#"“`]/.test(part) ? [[plainly(part)]] : [];
    if (isBare && !isDeclared && index === 0 && !/[#.]/.test(part)) return [];
    const like = isBare && last ? last : label;
    last = like;
    const nameOf = (number: string) => [
      keyOf({ ...like, number }),
      ...(isBare || isTaskWord(label) ? [`any ${number}`] : []),
    ];
    const range = rangeIn(part, label);
    return [[...nameOf(label.number), plainly(part)], ...range.map(nameOf)];
  });
}

/** The numbers of "Tasks 1-4". `1-4` may also be one number, which is why both are looked for. */
function rangeIn(part: string, { number }: Label): string[] {
  const [, before = "", from = "", to = ""] = RANGE.exec(part) ?? [];
  const prefix = /(?:\d+\.)+$/.exec(before)?.[0] ?? "";
  const length = Number(to) - Number(from) + 1;
  if (!from || length < 2 || length > 100 || (number.includes(".") && /^0/.test(from))) return [];
  return Array.from({ length }, (_, step) => `${prefix}${Number(from) + step}`);
}
