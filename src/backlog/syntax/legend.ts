import type { Status } from "../../core/task.ts";
import { wordAt } from "../status-words.ts";

/** The status that a text is no more than the name of, with at most a short gloss. */
function meaningOf(text: string): Status | undefined {
  const words = text.replace(/^[\s`*_=:：–—-]+/, "");
  const word = words.length < 80 ? wordAt(words) : null;
  return word && /^[\s`*_]*(?:$|[/(（,，·|;:=–—-]|tasks?$|`?\[)/i.test(words.slice(word.end)) ? word.status : undefined;
}

/** A list is a legend if its boxes all differ in their marks, and most are named after a status. */
export function legendAmong<Box extends { list: number; sign: string; text: string }>(boxes: Box[]): Set<Box> {
  const lists = new Map<number, Box[]>();
  for (const box of boxes) lists.get(box.list)?.push(box) ?? lists.set(box.list, [box]);
  const isLegend = (list: Box[]) =>
    list.length > 1 &&
    new Set(list.map(({ sign }) => sign)).size === list.length &&
    2 * list.filter(({ text }) => meaningOf(text)).length > list.length;
  return new Set([...lists.values()].filter(isLegend).flat());
}

/** As in "`[-]` = cancelled". The first that is said of each mark counts. */
export function signsIn(text: string): Map<string, Status> {
  const signs = new Map<string, Status>();
  for (const [, sign = "", rest = ""] of text.matchAll(/\[([-~/>])\](?=`?\s*\|?([^\r\n]{1,79}))/g)) {
    // A task that is marked so, and goes on to say why, is no definition.
    const meaning =
      signs.has(sign) || /^[^[·|,]*[:—]\s*\S+ \S+ \S/.test(rest.trim().slice(2)) ? undefined : meaningOf(rest);
    if (meaning) signs.set(sign, meaning);
  }
  return signs;
}
