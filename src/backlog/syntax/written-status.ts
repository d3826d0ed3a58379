import { isLanded, type Status } from "../../core/task.ts";
import type { Mark } from "../../ports/format.ts";
import { type Found, inCaseOf, signIn, wordAt } from "../status-words.ts";
import { labelOf } from "./labels.ts";
import type { Markdown, TextRange } from "./markdown.ts";

/** A status as Markdown has it outside a box: a sign, a word, or both. */
export interface Written extends Found {
  text: string;
  hasWord: boolean;
}

const ADORNMENT = /^[^\p{L}\p{N}[]*(?:\[[ xX~/-]\]\s*|\[)?/u;

/** Any other picture beside a word, such as a coloured dot, is part of the status too. */
const PICTURE = /\p{Extended_Pictographic}\uFE0F?/u;
/** What makes "done" only partly so. */
const QUALIFIED =
  /\b(?:except|but|pending|remaining|left|by|only|partial)|\b(\d+) ?\/ ?(?!\1\b)\d+\b(?![/.])|\b\d\d? ?%|^\W*(?!on\b|in\b|via\b|as\b)\s[a-z]+\s*,/i;
const ANSWERS = [
  ["no", "yes"],
  ["n", "y"],
  ["нет", "да"],
  ["否", "是"],
  ["", "x"],
];

/** In a cell or after `Status:`, which hold nothing else. A word outweighs a sign. */
export function statusInField({ text, offset }: TextRange): Written | null {
  const writtenAt = ({ status, start, end }: Found, hasWord: boolean) => ({
    ...{ status, hasWord },
    ...{ start: offset + start, end: offset + end, text: text.slice(start, end) },
  });
  const answer = text ? ANSWERS.map((pair) => pair.indexOf(text.toLowerCase())).find((index) => index >= 0) : undefined;
  if (answer !== undefined) return writtenAt({ status: answer ? "done" : "pending", start: 0, end: text.length }, true);
  const lead = ADORNMENT.exec(text)?.[0].length ?? 0;
  const sign = signIn(text);
  const word = wordAt(text.slice(lead));
  if (!word) return sign && writtenAt(sign, false);
  const found = { status: word.status, start: lead, end: lead + word.end };
  if (word.status === "done" && QUALIFIED.test(text.slice(found.end, found.end + 200))) return null;
  const before = text.slice(0, lead).search(PICTURE);
  const start = Math.min(lead, sign?.start ?? lead, before < 0 ? lead : before);
  const isAfter = sign && sign.start >= found.end && /^[\s*_`]*$/.test(text.slice(found.end, sign.start));
  return writtenAt({ ...found, start, end: isAfter ? sign.end : found.end }, true);
}

/** Where a remark on a title may begin: at its start, in brackets or emphasis, or after a dash or a sign. */
const REMARK_START =
  /^[\s*_]*|(?:[([（【|]|\*\*|~~|\s[-–—]+\s|[—:：]|\p{Extended_Pictographic}\uFE0F?|✓)[\s*_]*|\s(?=\p{Lu}{3})/gu;
/** A remark that opens a title is closed off from it. Any other runs to the title's end, with any reason or date. */
const AS_OPENING = /^[*_\s]*[:：)\]）】—–|]|^\*\*|^\s+(?:-\s|\*\*)/u;
const AS_ENDING =
  /^[^\p{L}\p{N}]*$|^[*_\s]*(?:[;:：(（—–|]|-\s|\d{4}-)|^[)\]）】][*_\s]*[—–(（-]|^\s+(?:to|until|by|because|since|per|for now|in v?\d)/iu;

/** In a title, where a status counts only at an edge: "Export (done)", and not "Show ✅ when done". */
export function statusInTitle(
  { text, offset }: TextRange,
  wanted: (status: Status) => boolean = () => true,
): Written | null {
  if (text.length > 2000) return null;
  const label = labelOf(text);
  const titleStart = label?.rest ? text.lastIndexOf(label.rest) : 0;
  const isAtStart = (index: number) => index <= titleStart || !/[\p{L}\p{N}]/u.test(text.slice(0, index));
  for (const opener of text.matchAll(REMARK_START)) {
    const start = opener.index + opener[0].length;
    const word = wordAt(text.slice(start));
    if (!word || !wanted(word.status)) continue;
    const spelt = text.slice(start, start + word.end);
    const rest = text.slice(start + word.end);
    const isLoud = /^\p{Lu}[\p{Lu}'’ /]{2}/u.test(spelt);
    // After a colon or in bold, it may be all of the title: "Phase 4: Review".
    const isSetApart = isLoud || /[([（【|–—-]|~~|\p{Extended_Pictographic}|✓/u.test(opener[0]);
    const opens =
      isAtStart(start) && /[\p{L}\p{N}]/u.test(rest) && (AS_OPENING.test(rest) || (isLoud && spelt.includes(" ")));
    if (!opens && !(isSetApart && AS_ENDING.test(rest))) continue;
    const from = signIn(opener[0]) ? opener.index : start;
    return statusInField({ text: text.slice(from), offset: offset + from });
  }
  const sign = signIn(text);
  const rest = text.slice(sign?.end);
  const isAtEdge = sign && (isAtStart(sign.start) || /^[^\p{L}\p{N}]*(?:[(（].*)?$/u.test(rest));
  // "API ✅ / UI ⏳" has a status for each part.
  if (!sign || !isAtEdge || signIn(rest) || !wanted(sign.status)) return null;
  return statusInField({ text: text.slice(sign.start, sign.end), offset: offset + sign.start });
}

const spellings = new WeakMap<Markdown, Map<string, string>>();

/** The place of a written status. It is written as the file has the new one elsewhere, or else in its own manner. */
export function markAt(document: Markdown, written: Written): Mark {
  const known = spellings.get(document) ?? new Map<string, string>();
  spellings.set(document, known);
  const { start, end, text } = written;
  // Emphasis that opens inside it closes outside.
  const keyOf = (status: Status) => `${status} ${written.hasWord} ${text.replace(/[^*_`[]/g, "")}`;
  if (!known.has(keyOf(written.status))) known.set(keyOf(written.status), text);
  return (wanted) => {
    const status = isLanded(wanted) ? "done" : "pending";
    return [{ start, end, text: known.get(keyOf(status)) ?? respelt(text, status) }];
  };
}

function respelt(text: string, status: "done" | "pending"): string {
  const answer = ANSWERS.find((pair) => pair.includes(text.toLowerCase()))?.[status === "done" ? 1 : 0];
  if (answer !== undefined) return inCaseOf(text, answer);
  const [box, picture] = status === "done" ? ["[x]", "✅"] : ["[ ]", "⬜"];
  const signed = text.replace(/\[[ xX~/-]\]/, box).replace(/[\p{Extended_Pictographic}✓☐□]\uFE0F?/u, picture);
  const lead = ADORNMENT.exec(signed)?.[0].length ?? 0;
  const word = wordAt(signed.slice(lead));
  if (!word) return signed;
  const old = signed.slice(lead, lead + word.end);
  return signed.slice(0, lead) + inCaseOf(old, word.wordFor(status) ?? status) + signed.slice(lead + word.end);
}

/** One mark for all the places that hold the same status; null if there is none. */
export const markOfAll = (marks: (Mark | null)[]): Mark | null =>
  marks.some(Boolean) ? (status) => marks.flatMap((mark) => mark?.(status) ?? []) : null;
