import { KEY_SHAPES } from "../core/secrets.ts";
import { oneLine, plain } from "../core/text.ts";
import type { ImportedTask } from "../ports/tracker.ts";

type Wording = Pick<ImportedTask, "description" | "acceptance_criteria" | "test_steps" | "key_files"> & {
  /** As they are written, such as `#12`. */
  depends: string[];
  /** Every bullet outside a code block. */
  bullets: string[];
  /** It held something like a key, which has been blanked. */
  heldSecret: boolean;
};

const HEADING = /^ {0,3}(?:#{1,6}[ \t]+(.*)|(?:\*\*|__)([^*_]+)(?:\*\*|__):?[ \t]*)$/;
const BULLET = /^\s*(?:[-*+]|\d{1,3}[.)])[ \t]+(?:\[[ xX]\][ \t]*)?(.*)$/;
const LABELLED = /^\s*(?:[-*+][ \t]+)?(?:\*\*|__)(files|depends)(?: on)?:?(?:\*\*|__):?(.*)$/i;

/** Without anything that looks like a key. */
export const blanked = (text: string): string => text.replace(KEY_SHAPES, "<secret>");

export const secretDoubt = (name: string): string =>
  `${name} holds what looks like a secret. It is left out here, but revoke it.`;

/** What an issue's or a ticket's Markdown says, whole. */
export function wordingOf(title: string, markdown: string): Wording {
  const whole = `${oneLine(title)}\n\n${plain(markdown.replace(/\r\n?/g, "\n")).trim()}`.trim();
  const description = blanked(whole);
  const found: Wording = {
    ...{ description, heldSecret: description !== whole },
    ...{ acceptance_criteria: [], test_steps: [], key_files: [], depends: [], bullets: [] },
  };
  let list: string[] | null = null;
  let continues = false;
  for (const line of proseOf(description.split("\n").slice(1))) {
    const heading = HEADING.exec(line);
    const labelled = LABELLED.exec(line);
    const bullet = BULLET.exec(line)?.[1]?.trim();
    if (labelled) {
      const words = (labelled[2] ?? "").split(/[,;]/).flatMap((word) => word.replaceAll("`", "").trim() || []);
      found[labelled[1]?.toLowerCase() === "files" ? "key_files" : "depends"].push(...words);
    } else if (heading) {
      const name = (heading[1] ?? heading[2] ?? "").replace(/^\P{L}+/u, "");
      list = /^test/i.test(name) ? found.test_steps : null;
      if (/^acceptance/i.test(name)) list = found.acceptance_criteria;
    } else if (bullet) {
      found.bullets.push(bullet);
      list?.push(bullet);
    } else if (continues && list && /^\s+\S/.test(line)) {
      list.push(`${list.pop()} ${line.trim()}`);
      continue;
    }
    continues = Boolean(bullet) && !labelled;
  }
  return found;
}

/** The lines outside code blocks and HTML comments, where an issue template keeps its hints. */
export function proseOf(lines: string[]): string[] {
  let closer: RegExp | null = null;
  return lines.filter((line) => {
    const fence = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    if (closer) closer = closer.test(line) ? null : closer;
    else if (fence) closer = new RegExp(`^\\s*${fence}${fence[0]}*\\s*$`);
    else if (/^\s*<!--/.test(line)) closer = line.includes("-->") ? null : /-->/;
    else return true;
    return false;
  });
}
