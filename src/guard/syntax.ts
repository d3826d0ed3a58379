import { basename } from "node:path";
import { parse } from "unbash";

/** A node of a shell line's syntax tree, with the way back up. */
export interface ShellNode {
  type: string;
  pos: number;
  end: number;
  text?: string;
  value?: unknown;
  /** The key under which its parent holds it. */
  role: string;
  parent: ShellNode | null;
  children: ShellNode[];
  quoted?: boolean;
}

export function parseShell(line: string): { nodes: ShellNode[]; error: string | undefined } {
  const script = parse(line);
  const nodes: ShellNode[] = [];
  const take = (raw: unknown, role: string, parent: ShellNode | null): void => {
    if (Array.isArray(raw)) for (const item of raw) take(item, role, parent);
    if (typeof raw !== "object" || raw === null || !("type" in raw)) return;
    const node: ShellNode = { ...(raw as ShellNode), role, parent, children: [] };
    nodes.push(node);
    parent?.children.push(node);
    for (const [key, value] of Object.entries(raw)) take(value, key, node);
  };
  // The parser works words out lazily, and its JSON is the whole tree.
  take(JSON.parse(JSON.stringify(script)), "", null);
  return { nodes, error: script.errors?.[0]?.message };
}

export const ancestorsOf = (node: ShellNode): ShellNode[] =>
  node.parent ? [node, ...ancestorsOf(node.parent)] : [node];

export const within = (node: ShellNode): ShellNode[] => [node, ...node.children.flatMap(within)];

const WRAPPERS = [
  "sudo",
  "doas",
  "env",
  "command",
  "builtin",
  "exec",
  "nohup",
  "nice",
  "time",
  "timeout",
  "xargs",
  "stdbuf",
];
const SHELLS = ["sh", "bash", "dash", "zsh", "ksh", "ash", "fish"];

export interface Call {
  /** The program's own name, in lower case, from behind any `sudo` or `env`. */
  program: string;
  name: ShellNode | undefined;
  args: ShellNode[];
}

export function callOf(command: ShellNode): Call {
  const words = command.children
    .filter(({ type }) => type === "Word" || type === "Assignment")
    .filter(({ role }) => role !== "prefix");
  const nameAt = (index: number) => basename(wordOf(words[index])).toLowerCase();
  let at = 0;
  while (WRAPPERS.includes(nameAt(at))) {
    const wrapper = nameAt(at++);
    // Its own options, their values, and variables.
    while (/^-|^\w+=|^\d+\w?$/.test(wordOf(words[at])))
      at += (wrapper === "timeout" ? /^-s$/ : /^-[ugCI]$/).test(wordOf(words[at])) && wrapper !== "command" ? 2 : 1;
  }
  return { program: nameAt(at), name: words[at], args: words.slice(at + 1) };
}

export const wordOf = (word: ShellNode | undefined): string =>
  typeof word?.value === "string" ? word.value : (word?.text ?? "");

/** The arguments that a call reads as shell code. */
export function scriptsOf({ program, args }: Call): ShellNode[] {
  if (["eval", "trap", "watch"].includes(program)) return args;
  const flag = [...SHELLS, "su"].includes(program) ? args.findIndex((arg) => /^-[a-z]*c[a-z]*$/.test(wordOf(arg))) : -1;
  return flag < 0 ? [] : args.slice(flag + 1, flag + 2);
}

/** It is a shell that takes its script from its input. */
export function readsScript({ program, args }: Call): boolean {
  const words = args.map(wordOf);
  return SHELLS.includes(program) && (words.includes("-s") || words.every((word) => /^-(?![a-z]*c)/.test(word)));
}

export const isShell = ({ program }: Call): boolean => SHELLS.includes(program);
