export interface DotenvVariable {
  name: string;
  value: string;
  line: number;
  /** Offsets of its whole lines, with the last one's end. */
  start: number;
  end: number;
}

// Not `util.parseEnv`: that gives no places, loses the line after one with no "=", and cuts `a#b` short.
const ASSIGNMENT =
  /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=(?:[ \t]*(?:"((?:\\[\s\S]|[^"\\])*)"|'([^']*)'|`([^`]*)`)[ \t]*(?:#.*)?|(.*))$(?:\r\n|\r|\n)?/gm;

/** Every assignment of a dotenv file. Nothing is expanded. */
export function assignmentsIn(text: string): DotenvVariable[] {
  let line = 1;
  let counted = 0;
  return [...text.matchAll(ASSIGNMENT)].map((match) => {
    const [whole, name = "", double, single, backticked, bare = ""] = match;
    const start = match.index;
    const unescaped = double?.replace(/\\(["\\n])/g, (_, letter) => (letter === "n" ? "\n" : letter));
    const value = unescaped ?? single ?? backticked ?? bare.replace(/[ \t]#.*/, "").trim();
    line += text.slice(counted, start).split(/\r\n|\r|\n/).length - 1;
    counted = start;
    return { name, value: value.replaceAll("\r\n", "\n"), line, start, end: start + whole.length };
  });
}

/** Whether the text holds nothing but assignments, comments and the headings of sections. */
export const isDotenv = (text: string): boolean =>
  text
    .replace(ASSIGNMENT, "")
    .split("\n")
    .every((line) => /^\s*([#;[]|$)/.test(line));
