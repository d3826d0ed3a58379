import * as z from "zod";
import type { Assignment } from "../../ports/adapter.ts";
import { LOCAL_GIT, READING_GIT } from "../local-git.ts";
import { isMcp, toolListOf, wildcard } from "../tool-list.ts";

/** The last rule that matches decides. In both names `*` is any text and `?` any one character. */
export const ruleSchema = z.object({
  permission: z.string(),
  pattern: z.string(),
  action: z.enum(["allow", "ask", "deny"]),
});
export type Rule = z.infer<typeof ruleSchema>;

/** The `permission` table of OpenCode's settings. */
export const tableSchema = z.record(z.string(), z.union([z.string(), z.record(z.string(), z.string())]));
type Table = z.infer<typeof tableSchema>;

const rule = (action: Rule["action"], permission: string, pattern = "*"): Rule => ({ permission, pattern, action });

/**
 * OpenCode asks about every shell line, so that the shell guard sees it, and whilly answers as the other rules would
 * have. The stars tell this rule from those.
 */
export const ASK_OF_SHELL = rule("ask", "bash**");

export const withoutAsking = (rules: Rule[]): Rule[] =>
  rules.filter(({ permission }) => permission !== ASK_OF_SHELL.permission);

/** What OpenCode would do by these rules about a request: the strictest of its actions on each of the `subjects`. */
export function actionOn(rules: Rule[], name: string, subjects: string[]): Rule["action"] {
  const own = rules.filter(({ permission }) => matches(permission, name));
  const actions = subjects.map((subject) => own.findLast(({ pattern }) => matches(pattern, subject))?.action ?? "ask");
  if (actions.includes("deny")) return "deny";
  return actions.length === 0 || actions.includes("ask") ? "ask" : "allow";
}

const matches = (pattern: string, text: string) => wildcard(pattern, text, { questionMarks: true });

/** What whilly adds to OpenCode's defaults, which allow reading and editing in the worktree and ask outside it. */
function rulesFor({ permissions, checks, allow, tools }: Assignment): Rule[] {
  if (permissions === "all") return [];
  const asking = ["bash", "webfetch", "websearch"].map((tool) => rule("ask", tool));
  // A pattern for the web is held to by `ToolGate`.
  const listed = (toolListOf({ tools })?.grants({ permissions }) ?? [])
    .filter(({ tool }) => !isMcp(tool))
    .map(({ tool, pattern }) => rule("allow", tool.toLowerCase(), (tool === "Bash" && pattern) || "*"));
  const withArguments = (command: string) => rule("allow", "bash", `${literal(command)} *`);
  const checking = [...new Set(checks.flatMap(commandsIn))].map((command) => rule("allow", "bash", literal(command)));
  if (permissions === "read") {
    const writing = ["*>*", "*--output*"].map((pattern) => rule("ask", "bash", pattern));
    return [...asking, ...listed, ...READING_GIT.map(withArguments), ...writing, ...checking, rule("deny", "edit")];
  }
  return [...asking, ...listed, ...[...LOCAL_GIT, ...allow].map(withArguments), ...checking];
}

/** A star cannot be escaped, and would let other commands through. */
const literal = (command: string) => command.trim().replaceAll("*", "?");

/** OpenCode judges each command of a list or pipeline by itself, and the last one without its redirections. */
function commandsIn(line: string): string[] {
  const commands = line.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|&>|[^;&|\n])+/gs) ?? [];
  return commands
    .flatMap((command) => [command, command.replace(/(\s+[\d&]?[<>]+\s*[^\s'"]+)+\s*$/, "")])
    .filter((command) => command.trim() !== "");
}

/**
 * The rules as settings, which is the only form that binds subagents. Each key ends in a star: it still matches its
 * tool, and is put after the user's entry for that tool instead of being merged into it.
 */
export function permissionTable(assignment: Assignment): Table {
  const table: Record<string, Record<string, string>> = {};
  for (const { permission, pattern, action } of rulesFor(assignment)) {
    table[`${permission}*`] = { ...table[`${permission}*`], [pattern]: action };
  }
  return { ...table, [ASK_OF_SHELL.permission]: ASK_OF_SHELL.action };
}

/** The rules for a session, which outrank all settings. They can only be added to its `earlier` ones. */
export function sessionRules(assignment: Assignment, settings: Table, earlier: Rule[]): Rule[] {
  const wasReadOnly = earlier.findLast(({ permission, pattern }) => permission === "edit" && pattern === "*");
  // A server that whilly did not start lacks the table, so its subagents would be free of these rules.
  const unboundSubagents = assignment.serverUrl !== null && assignment.permissions !== "all";
  return [
    ...(wasReadOnly?.action === "deny" ? [rule("allow", "edit")] : []),
    ...rulesFor(assignment),
    ...(unboundSubagents ? [rule("ask", "task")] : []),
    ASK_OF_SHELL,
    ...denialsIn(settings),
  ];
}

/** What the user has forbidden stays forbidden, except for a catch-all that their other entries make exceptions to. */
function denialsIn(settings: Table): Rule[] {
  return ["bash", "webfetch", "websearch", "edit", "task"].flatMap((tool) => {
    const entry = settings[tool] ?? {};
    const patterns = Object.entries(typeof entry === "string" ? { "*": entry } : entry);
    return patterns
      .filter(([pattern, action]) => action === "deny" && (pattern !== "*" || patterns.length === 1))
      .map(([pattern]) => rule("deny", tool, pattern));
  });
}
