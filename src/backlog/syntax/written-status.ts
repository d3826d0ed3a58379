import type { Mark } from "../../api/format.ts";
import { isLanded, type Status } from "../../core/task.ts";
import { type Found, inCaseOf, signIn, wordAt } from "../status-words.ts";
import type { Markdown, Span } from "./markdown.ts";

/** A status as Markdown has it outside a box: a sign, a word, or both. */
export interface Written extends Found {
  text: string;
  hasWord: boolean;
}

const ADORNMENT = /^[^\p{L}\p{N}[]*(?:\[[ xX~/-]\]\s*|\[)?/u;

/** In a cell or after `Status:`, which hold nothing else. A word outweighs a sign. */
export function statusInField({ text, offset }: Span): Written | null {
  const lead = ADORNMENT.exec(text)?.[0].length ?? 0;
  const [sign, word] = [signIn(text), wordAt(text.slice(lead))];
  const found = word ? { status: word.status, start: lead, end: lead + word.end } : sign;
  if (!found) return null;
  const isBeside =
    sign && /^[\s*_`]*$/.test(text.slice(Math.min(sign.end, found.end), Math.max(sign.start, found.start)));
  const [start, end] = isBeside
    ? [Math.min(sign.start, found.start), Math.max(sign.end, found.end)]
    : [found.start, found.end];
  return {
    status: found.status,
    start: offset + start,
    end: offset + end,
    text: text.slice(start, end),
    hasWord: Boolean(word),
  };
}

/** Where a remark on a title may begin: at its start, in brackets or emphasis, or after a dash, a sign or a colon. */
const REMARK_START =
  /^[\s*_]*|(?:[([（【→|]|\*\*|~~|\s[-–—]+\s|[—:：]|\p{Extended_Pictographic}\uFE0F?|✓)[\s*_]*|\s(?=\p{Lu}{3})/gu;
const REMARK_END = /^[*_\s]*(?:$|[;:：)\]）】(（—–|]|-\s|[.!]\s*$|\p{Extended_Pictographic}|\d{4}-)/u;
const REASON = /^\s+(?:to|until|by|because|since|per|for now|in v?\d)/i;

/** In a title, where a word counts only as a remark: "Export (done)", and not "Show the done column". */
export function statusInTitle(
  { text, offset }: Span,
  wanted: (status: Status) => boolean = () => true,
): Written | null {
  for (const opener of text.slice(0, 600).matchAll(REMARK_START)) {
    const start = opener.index + opener[0].length;
    const word = wordAt(text.slice(start));
    if (!word || !wanted(word.status)) continue;
    const [spelt, rest] = [text.slice(start, start + word.end), text.slice(start + word.end)];
    const isLoud = /^\p{Lu}[\p{Lu}'’ ]{3}/u.test(spelt) && (start === opener[0].length || /^\W*$/u.test(rest));
    // After a colon or in bold, it may be all of the title: "Phase 4: Review".
    const isSetApart =
      /[([（【→|–—-]|~~|\p{Extended_Pictographic}|✓/u.test(opener[0]) || (opener.index === 0 && /\S/.test(rest));
    if (!isLoud && !(isSetApart && (REMARK_END.test(rest) || (opener.index > 0 && REASON.test(rest))))) continue;
    const from = signIn(opener[0]) ? opener.index : start;
    return statusInField({ text: text.slice(from, start + word.end + 3), offset: offset + from });
  }
  const sign = signIn(text);
  if (!sign || !wanted(sign.status)) return null;
  return {
    ...sign,
    start: offset + sign.start,
    end: offset + sign.end,
    text: text.slice(sign.start, sign.end),
    hasWord: false,
  };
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
  const sign = signIn(text);
  const [box, picture] = status === "done" ? ["[x]", "✅"] : ["[ ]", "⬜"];
  const signed = sign
    ? text.slice(0, sign.start) + (text[sign.start] === "[" ? box : picture) + text.slice(sign.end)
    : text;
  const lead = ADORNMENT.exec(signed)?.[0].length ?? 0;
  const word = wordAt(signed.slice(lead));
  if (!word) return signed;
  const old = signed.slice(lead, lead + word.end);
  return signed.slice(0, lead) + inCaseOf(old, word.wordFor(status) ?? status) + signed.slice(lead + word.end);
}

/** One mark for all the places that hold the same status; null if there is none. */
export const markOfAll = (marks: (Mark | null)[]): Mark | null =>
  marks.some(Boolean) ? (status) => marks.flatMap((mark) => mark?.(status) ?? []) : null;
