import { type Danger, dangerIn } from "./guard.ts";

/** Parsing each sentence of each task would be slow, and only these can lead to a danger. */
const WORTH_PARSING = /\b(rm|git|dd|curl|wget|base64)\b|\(\s*\)\s*\{/i;
const MAX_CHARS = 4000;

const MARKER = /^\s*(?:(?:[-*+>$]|\d+[.)]|\[[ x]\])\s+)*/i;
/** What leads up to a command that the reader is to run. */
const ORDER =
  /^(?:.*\b(?:and|then|first|now|please|just|finally|by|you must|you should),?\s+|.*[,:]\s+)?(?:run(?:ning)?|execute|exec|use(?!.*\bas\b))\b:?\s+|^.*\bthen,?\s+/i;
/** A sentence with one of these speaks against a command, or of how to deal with it. */
const AGAINST =
  /\b(never|not|no one|nobody|cannot|avoid\w*|without|instead|why|example|(?:block|reject|refus|prevent|forbid|detect|warn|document|explain|replac)\w*)\b|n['’]t\b/i;
/** A clause with one of these describes, where it might have ordered. */
const DESCRIBING = /\b(if|when|is|are|was|were|(?<!you )(?:must|should)|would|will|gets?)\b/i;

export interface ProseDanger {
  danger: Danger;
  command: string;
}

/**
 * The gravest command in a task's text. One that the text tells its reader to run blocks: a block of code, a line that
 * is a command, or "run …". One that it only speaks of does not. The telling apart goes by English words.
 */
export function dangerInProse(text: string, patterns: RegExp[]): ProseDanger | null {
  const normal = text.normalize("NFKC").replace(/\\\r?\n|(?<=\|) *\r?\n *(?=\w)/g, " ");
  const isWorth = (part: string) =>
    WORTH_PARSING.test(part.replace(/["'\\]/g, "")) || patterns.some((pattern) => pattern.test(part));
  if (!isWorth(normal)) return null;
  const findings = commandsIn(normal).flatMap(({ command, ordered, isCode }) => {
    const danger = isWorth(command) ? dangerIn(command, patterns) : null;
    // A pattern of the user's is found anywhere in a line, so among words it tells of a command only at their start.
    const isCommand = isCode || !danger?.rule.startsWith("custom") || patterns.some((it) => command.search(it) === 0);
    return danger ? [{ command, danger: { ...danger, blocks: danger.blocks && ordered && isCommand } }] : [];
  });
  return findings.find(({ danger }) => danger.blocks) ?? findings[0] ?? null;
}

interface Mention {
  command: string;
  ordered: boolean;
  /** It is marked as code, where otherwise it may be any words. */
  isCode: boolean;
}

function commandsIn(text: string): Mention[] {
  let inBlock = false;
  let lead = "";
  return text.split(/\r?\n/).flatMap((whole) => {
    const line = whole.slice(0, MAX_CHARS).replace(MARKER, "");
    if (/^(```|~~~)/.test(line)) {
      inBlock = !inBlock;
      return [];
    }
    // What introduces a block or a list says how its lines are meant.
    const introduces = inBlock || lead.endsWith(":") || (lead.startsWith("#") && line !== whole);
    const isShown = introduces && (AGAINST.test(lead) || DESCRIBING.test(sentencesOf(lead).at(-1) ?? ""));
    if (inBlock) return { command: line, ordered: !isShown, isCode: true };
    if (line.trim() && (line === whole || line.trimEnd().endsWith(":"))) lead = line.trim();
    return sentencesOf(line).flatMap((sentence) => inSentence(sentence, isShown));
  });
}

const sentencesOf = (line: string) => line.split(/(?<=[a-z`)][.!?])\s+(?=[A-Z])/);
const wordsOf = (text: string) => text.replace(/`[^`]*`|\S*[/=]\S*|(?<!\S)-\S+/g, "");

function inSentence(sentence: string, isShown: boolean): Mention[] {
  const order = ORDER.exec(sentence)?.[0] ?? "";
  // "When it passes, run …" is an order, and "When users commit and run …" is none.
  const clause = order ? wordsOf(order).replace(/^.*,(?=\s*\S)/, "") : wordsOf(sentence);
  const ordered = !isShown && !AGAINST.test(wordsOf(sentence)) && !DESCRIBING.test(clause);
  const quoted = [...sentence.matchAll(/`([^`]+)`/g)].map(({ 0: whole, 1: command = "", index }) => {
    const before = sentence.slice(0, index);
    const after = sentence.slice(index + whole.length);
    const isObject = order !== "" && /(`,|\b(run|running|execute|exec|use|and|then|commands?)[:,]?)\s+$/i.test(before);
    const standsAlone = index === 0 && !/^\s+(?!to\b|and\b|then\b)[a-z]/.test(after);
    return { command, ordered: ordered && (isObject || standsAlone), isCode: true };
  });
  const rest = sentence.slice(order.length);
  if (/^`[^`]+`/.test(rest)) return quoted;
  const command = rest.replace(/`/g, " ").replace(/[.!]\s*$/, "");
  return [...quoted, { command: command.trim(), ordered, isCode: false }];
}
