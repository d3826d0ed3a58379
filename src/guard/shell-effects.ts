import { parseShell, type ShellNode, wordOf } from "./syntax.ts";

interface Effects {
  /** Every command, however deep, as it is written but for its redirections, and as words without their quotes. */
  commands: { text: string; words: string[] }[];
  /** The files that output is redirected to. */
  written: string[];
}

/** What a shell line runs and writes by itself. Null if that cannot be told from its text. */
export function effectsOf(line: string): Effects | null {
  const { nodes, error } = parseShell(line);
  const commands = nodes.filter(({ type }) => type === "Command").map(commandOf);
  const written = nodes.filter(writesFile).map((redirect) => wordOf(targetOf(redirect)));
  if (error || commands.length === 0 || written.some((path) => /^~|[$`*?[{]/.test(path))) return null;
  return { commands, written };
}

function commandOf({ children }: ShellNode) {
  const words = children.filter(({ type }) => type === "Word" || type === "Assignment").sort((a, b) => a.pos - b.pos);
  return { text: words.map(({ text }) => text).join(" "), words: words.map(wordOf) };
}

const targetOf = ({ children }: ShellNode) => children.find(({ role }) => role === "target");

function writesFile(node: ShellNode & { operator?: string }): boolean {
  if (node.type !== "Redirect" || !node.operator?.includes(">")) return false;
  const target = wordOf(targetOf(node));
  return target !== "/dev/null" && !(node.operator === ">&" && /^(\d+|-)$/.test(target));
}
