import { pushTo } from "../../core/lists.ts";
import type { Status } from "../../core/task.ts";
import { wordAt } from "../status-words.ts";

/** The status that a text is no more than the name of, with at most a short gloss. */
function meaningOf(text: string): Status | undefined {
  const words = text.replace(/^[\s`*_=:：–—-]+/, "");
  const word = words.length < 80 ? wordAt(words) : null;
  return word && /^[\s`*_]*(?:$|[/(（,，·|;:=–—-]|tasks?$|`?\[)/i.test(words.slice(word.end)) ? word.status : undefined;
}

/** A legend is two or more boxes of one list that are named after what their marks mean. */
export function legendAmong<Box extends { list: number; sign: string; text: string }>(boxes: Box[]): Set<Box> {
  const lists = new Map<number, Box[]>();
  const isNamed = ({ sign, text }: Box) => {
    const meaning = meaningOf(text);
    const mark = sign.trim().toLowerCase();
    if (mark === "" || mark === "x") return meaning === (mark ? "done" : "pending");
    return meaning !== undefined;
  };
  for (const box of boxes.filter(isNamed)) pushTo(lists, box.list, box);
  return new Set([...lists.values()].filter((list) => new Set(list.map(({ sign }) => sign)).size > 1).flat());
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
