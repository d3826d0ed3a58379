import { assertDefined } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import type { Entry, Item, NewItem, Rewriter } from "../../ports/format.ts";
import { withFiles } from "../key-files.ts";
import { lineEndOf } from "./boxes.ts";
import { bracesIn } from "./braces.ts";
import { letteredIds } from "./edits.ts";
import type { Box, Markdown } from "./markdown.ts";

const AFTER = /\bafter\s*=\s*(?:"[^"]*"|(?:\s*,\s*|[^\s,}])*)/i;
const ID = /(?<![^\s])#\S+/;

/**
 * For the Markdown formats. One that numbers its boxes gives `label`, which is what stands before a part's title. Its
 * items go in the file's order.
 */
export function boxRewriter(
  { text }: Markdown,
  items: Map<Box, Item>,
  label?: (id: string, old: Box) => string,
): Rewriter {
  const lineEnd = lineEndOf(text);
  const boxOf = ({ offset }: Entry) => assertDefined([...items.keys()].find((box) => box.offset === offset));

  /** Those in its text and its details, up to the first box under it. */
  function bracesOf({ offset, end }: Box) {
    const own = text.slice(offset, end).split(/[\r\n]\s*(?:[-*+]|\d+[.)]) \[.\]/, 1)[0] ?? "";
    return bracesIn(own).map((braces) => ({ ...braces, start: offset + braces.start, end: offset + braces.end }));
  }

  function linesOf(part: NewItem, old: Box): string[] {
    const { id, title, criteria, testSteps, after } = part;
    const said = bracesOf(old).map(({ inside }) => inside);
    const kept = said.join(" ").replace(AFTER, "").replace(ID, "");
    const lead = `${old.lead}[ ]${old.starred ? "*" : ""} ${label?.(id, old) ?? ""}`;
    const margin = old.lead.replace(/\S/g, " ").padEnd(2);
    const prose = [...withFiles(part).split("\n"), ...testSteps.map((step) => `To test it: ${oneLine(step)}`)];
    const body = [...prose.filter((line) => line.trim()), ...criteria.map((it) => `- [ ] ${oneLine(it)}`)];
    const head = `${lead}${oneLine(title)}${braces(!label && `#${id}`, afterWord(after), kept)}`;
    return [head, ...(body.length > 0 ? ["", ...body.map((line) => margin + line)] : [])];
  }

  return {
    inOrder: label !== undefined,
    idsFor: ({ id }, count, taken) => letteredIds(id, count, taken, label ? "" : "-"),

    replace(item, parts) {
      const box = boxOf(item);
      const gone = parts.length === 0 && text.startsWith(lineEnd, box.end) ? lineEnd.length : 0;
      return { start: box.offset, end: box.end + gone, text: parts.flatMap((it) => linesOf(it, box)).join(lineEnd) };
    },

    rewire(entry, after) {
      const written = bracesOf(boxOf(entry)).find(({ inside }) => AFTER.test(inside));
      if (!written) return [];
      return [{ ...written, text: braces(written.inside.replace(AFTER, () => afterWord(after))) }];
    },
  };
}

const afterWord = (ids: string[]): string => (ids.length > 0 ? `after=${ids.join(",")}` : "");

function braces(...words: (string | false | undefined)[]): string {
  const inside = words.flatMap((word) => (word || "").trim() || []).join(" ");
  return inside && ` {${inside}}`;
}
