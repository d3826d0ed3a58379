import { type Danger, dangerIn } from "./guard.ts";

/** Parsing each sentence of each task would be slow, and only these can lead to a danger. */
const WORTH_PARSING = /\b(rm|git|dd|curl|wget|base64)\b|\(\s*\)\s*\{/i;
const MAX_CHARS = 4000;

const MARKER = /^\s*(?:(?:[-*+>$]|\d+[.)]|\[[ x]\])\s+)*/i;
const ORDER =
  /^(?:.*\b(?:and|then|first|now|please|just|finally|by),?\s+|.*[,:]\s+)?(?:run(?:ning)?|execute|exec)\b:?\s+/i;
/** A sentence with one of these speaks about a command, or against it. */
const ABOUT =
  /\b(never|not|no one|nobody|cannot|avoid\w*|without|instead|if|when|why|example|is|are|was|were|must|should|would|will|gets?|(?:block|reject|refus|prevent|forbid|detect|warn|document|explain|replac)\w*)\b|n['’]t\b/i;

export interface Finding {
  danger: Danger;
  command: string;
}

/**
 * The gravest command in a task's text. One that the text tells its reader to run blocks: a block of code, a line that
 * is a command, or "run …". One that it only speaks of does not. The telling apart goes by English words.
 */
export function dangerInProse(text: string, patterns: RegExp[]): Finding | null {
  const normal = text.normalize("NFKC").replace(/\\\r?\n/g, " ");
  const isWorth = (part: string) =>
    WORTH_PARSING.test(part.replace(/["'\\]/g, "")) || patterns.some((pattern) => pattern.test(part));
  if (!isWorth(normal)) return null;
  const findings = commandsIn(normal).flatMap(({ command, ordered }) => {
    const danger = isWorth(command) ? dangerIn(command, patterns) : null;
    // A pattern of the user's is found anywhere in a line, so it tells of a command only at the start of one.
    const isCommand = !danger?.rule.startsWith("custom") || patterns.some((it) => command.search(it) === 0);
    return danger ? [{ command, danger: { ...danger, blocks: danger.blocks && ordered && isCommand } }] : [];
  });
  return findings.find(({ danger }) => danger.blocks) ?? findings[0] ?? null;
}

function commandsIn(text: string): { command: string; ordered: boolean }[] {
  let [inBlock, lead] = [false, ""];
  return text.split(/\r?\n/).flatMap((whole) => {
    const line = whole.slice(0, MAX_CHARS).replace(MARKER, "");
    if (/^(```|~~~)/.test(line)) {
      inBlock = !inBlock;
      return [];
    }
    // What introduces a block or a list says how its lines are meant.
    const isShown = ABOUT.test(lead) && (inBlock || lead.endsWith(":"));
    if (inBlock) return { command: line, ordered: !isShown };
    if (line.trim() && (line === whole || line.trimEnd().endsWith(":"))) lead = line.trim();
    return line.split(/(?<=[a-z`)][.!?])\s+(?=[A-Z])/).flatMap((sentence) => {
      const words = sentence.replace(/`[^`]*`|\S*[/=]\S*|(?<!\S)-\S+/g, "");
      const ordered = !isShown && !ABOUT.test(words);
      const order = ORDER.exec(sentence)?.[0] ?? "";
      const quoted = [...sentence.matchAll(/`([^`]+)`/g)].map(({ 1: command = "", index }) => ({
        command,
        ordered: ordered && (order !== "" || index === 0),
      }));
      const bare = sentence
        .slice(order.length)
        .replace(/`/g, " ")
        .replace(/[.!]\s*$/, "");
      return [...quoted, { command: bare.trim(), ordered }];
    });
  });
}
