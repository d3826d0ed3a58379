import { relative, resolve } from "node:path";
import { effectsOf } from "../guard/shell-effects.ts";
import type { Assignment } from "../ports/adapter.ts";

/** One entry of an agent file's `tools`. With no pattern it stands for every use of its tool. */
interface ToolEntry {
  tool: string;
  pattern: string | null;
}

/** Says of one command of a shell line, by its words, that some other tool than `Bash` stands for it. */
type StandIn = (words: string[]) => boolean;

const FILE_TOOLS = ["Read", "Edit", "Write", "NotebookEdit", "Grep", "Glob"];
const WEB_TOOLS = ["WebFetch", "WebSearch"];
const ALIASES = new Map(Object.entries({ Task: "Agent", MultiEdit: "Edit", LS: "Glob" }));

export const toolListOf = ({ tools }: Pick<Assignment, "tools">): ToolList | null => tools && new ToolList(tools);

/** Judges uses of tools, named as Claude Code names them, by an agent file's list. Paths are from the current folder. */
export class ToolList {
  readonly entries: ToolEntry[];
  /** What the model is told of a use that is not listed. */
  readonly refusal: string;

  constructor(tools: string[]) {
    this.entries = tools.map(entryOf);
    this.refusal = `This is not among the tools that you may use: ${tools.join(", ") || "none"}. Do without it.`;
  }

  /** `subject` is the path, address or name that the tool is used on. A pattern matches no unknown one. */
  allows(tool: string, subject?: string): boolean {
    return this.entries.some(
      ({ tool: listed, pattern }) =>
        covers(listed, tool) && (pattern === null || (subject !== undefined && matches(tool, pattern, subject))),
    );
  }

  allowsChange(path: string): boolean {
    return this.allows("Edit", path) || this.allows("Write", path);
  }

  /** Each command of the line must be listed, and a redirection to a file is an edit. */
  allowsLine(line: string, standIn: StandIn = () => false): boolean {
    const spelledOut = (pattern: string | null) => pattern === null || pattern === line.trim();
    if (this.entries.some(({ tool, pattern }) => tool === "Bash" && spelledOut(pattern))) return true;
    const effects = effectsOf(line);
    if (!effects) return false;
    return (
      effects.commands.every(({ text, words }) => this.allows("Bash", text) || standIn(words)) &&
      effects.written.every((path) => inWorktree(path) !== null && this.allowsChange(path))
    );
  }

  /**
   * The entries that are used unasked, as if they were in `allow`. A bare `Bash`, or a pattern that names no program,
   * would come to `permissions = "all"`, so it is left to the permissions.
   */
  grants({ permissions }: Pick<Assignment, "permissions">): ToolEntry[] {
    const acts = ({ tool, pattern }: ToolEntry) => (tool === "Bash" ? /^[^*\s]/.test(pattern ?? "") : isMcp(tool));
    return this.entries.filter((entry) => WEB_TOOLS.includes(entry.tool) || (permissions !== "read" && acts(entry)));
  }

  /** Those entries, as a list to judge by. */
  granted(rules: Pick<Assignment, "permissions">): ToolList {
    return new ToolList(this.grants(rules).map(({ tool, pattern }) => `${tool}(${pattern ?? "*"})`));
  }
}

export const isMcp = (tool: string): boolean => tool.startsWith("mcp__");

/**
 * A star is any text. A last one after a space may also be nothing, so `git log *` matches `git log`. With
 * `questionMarks`, each of those is any one character.
 */
export function wildcard(pattern: string, text: string, { questionMarks = false } = {}): boolean {
  const fits = (whole: string): boolean => {
    // Only the latest star ever needs to take more. A regular expression would try every share among all of them.
    let at = 0;
    let star = -1;
    let taken = 0;
    for (let index = 0; index < text.length; ) {
      if (whole[at] === "*") [star, taken] = [at++, index];
      else if (whole[at] === text[index] || (questionMarks && whole[at] === "?")) [at, index] = [at + 1, index + 1];
      else if (star < 0) return false;
      else [at, index] = [star + 1, ++taken];
    }
    return /^\**$/.test(whole.slice(at));
  };
  return fits(pattern) || (pattern.endsWith(" *") && fits(pattern.slice(0, -2)));
}

const escaped = (text: string) => text.replace(/[.+?^${}()|[\]\\]/g, "\\$&");

function entryOf(text: string): ToolEntry {
  const [, name = text, given = "*"] = /^([^(]+)\((.*)\)$/s.exec(text) ?? [];
  const tool = ALIASES.get(name) ?? name;
  // `Bash(npm test:*)` is the older spelling.
  const pattern = tool === "Bash" ? given.trim().replace(/:\*$/, " *") : given.trim();
  return { tool, pattern: pattern === "*" ? null : pattern };
}

/** `mcp__docs` stands for all the tools of that server. */
const covers = (listed: string, tool: string) =>
  isMcp(listed) ? wildcard(listed, tool) || wildcard(`${listed}__*`, tool) : listed === (ALIASES.get(tool) ?? tool);

function matches(tool: string, pattern: string, subject: string): boolean {
  if (FILE_TOOLS.includes(tool)) return pathMatches(pattern, subject);
  if (tool !== "WebFetch" || !pattern.startsWith("domain:")) return wildcard(pattern, subject);
  return URL.canParse(subject) && wildcard(pattern.slice("domain:".length), new URL(subject).hostname);
}

/** As in `.gitignore`: a name with no slash is found at any depth, and a folder stands for what is in it. */
function pathMatches(pattern: string, path: string): boolean {
  const inside = inWorktree(path);
  const depth = /\/./.test(pattern) ? "" : "(.*/)?";
  const patterns: Record<string, string> = { "*": "[^/]*", "**": ".*", "**/": "(.*/)?" };
  const source = escaped(pattern.replace(/^\.?\/|\/(\*\*)?$/g, "")).replace(
    /\*\*\/|\*\*|\*/g,
    (stars) => patterns[stars] ?? stars,
  );
  return inside !== null && new RegExp(`^${depth}${source}(/.*)?$`, "s").test(inside);
}

/** The path from the worktree's root, or null if it lies outside. */
export function inWorktree(path: string): string | null {
  const inside = relative(".", resolve(path));
  return inside.split("/")[0] === ".." ? null : inside;
}
