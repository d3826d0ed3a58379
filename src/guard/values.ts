import { UserError } from "../core/errors.ts";
import type { TemplatePiece } from "../core/expressions.ts";
import { ancestorsOf, callOf, parseShell, readsScript, type ShellNode, scriptsOf, wordOf } from "./syntax.ts";

/** The variable that holds a command's nth value. The shell never parses what a variable holds. */
export const valueVariable = (index: number): string => `WHILLY_VALUE_${index + 1}`;

const HANDED_ON = "Hand it over as an argument, as in: sh -c 'echo \"$1\"' sh {{…}}";
const OTHER_LANGUAGES = /^(python[\d.]*|node|perl|ruby|php)$/;

/**
 * The line with each expression's variable in its place, quoted as that place needs. Throws a `UserError` for a place
 * where no quoting would keep a value from being run.
 */
export function withVariables(pieces: TemplatePiece[]): { line: string; expressions: string[] } {
  const expressions = pieces.flatMap((piece) => (typeof piece === "string" ? [] : piece.expression));
  const standIn = "VALUE_";
  const offsets: number[] = [];
  let draft = "";
  for (const piece of pieces) {
    if (typeof piece !== "string") offsets.push(draft.length);
    draft += typeof piece === "string" ? piece : standIn;
  }
  const { nodes, error } = parseShell(draft);
  if (error) throw new UserError(`the command is not valid shell: ${error}`);
  let line = draft;
  for (const [index, offset] of [...offsets.entries()].reverse()) {
    const innermost = nodes.findLast(({ pos, end, type }) => pos <= offset && offset < end && type !== "Script");
    const path = innermost ? ancestorsOf(innermost) : [];
    const refusal = whyNot(path, draft.slice(0, offset));
    if (refusal) throw new UserError(`{{${expressions[index]}}} ${refusal}`);
    line = line.slice(0, offset) + quotedFor(path, `\${${valueVariable(index)}}`) + line.slice(offset + standIn.length);
  }
  return { line, expressions };
}

/** The nodes around the value, as far out as its own command. */
const quotingOf = (path: ShellNode[]): ShellNode[] =>
  path.slice(
    0,
    Math.max(
      0,
      path.findIndex(({ type }) => type === "Statement"),
    ),
  );

function quotedFor(path: ShellNode[], variable: string): string {
  const types = quotingOf(path).map(({ type }) => type);
  if (types.includes("SingleQuoted")) return `'"${variable}"'`;
  return types.includes("DoubleQuoted") || types.includes("HereDocBody") ? variable : `"${variable}"`;
}

function whyNot(path: ShellNode[], before: string): string | null {
  const own = quotingOf(path);
  if (/(?<!\\)(\\\\)*[\\$]$/.test(before) && !own.some(({ type }) => type === "SingleQuoted"))
    return `follows a ${before.at(-1)}. Leave that out`;
  if (path.some(({ type }) => type.startsWith("Arithmetic")))
    return "is in arithmetic, where a shell runs what it finds. Do the sum inside the braces";
  if (path.some(({ type, text }) => type === "CommandExpansion" && text?.startsWith("`")))
    return "is in backticks. Use $( ) instead";
  if (
    own.some(({ type }) => ["ParameterExpansion", "AnsiCQuoted", "LocaleString", "HereDocDelimiter"].includes(type))
  ) {
    return "cannot be quoted there. Put it in a variable first, as in: name={{…}}";
  }
  if (own.some(({ type, children }) => type === "HereDoc" && children.some(({ quoted }) => quoted))) {
    return "is in a here-document that expands nothing. Take the quotes off its delimiter";
  }
  for (const [index, node] of path.entries()) {
    const part = path[index - 1];
    if (
      node.type === "Pipeline" &&
      part &&
      node.children.slice(node.children.indexOf(part) + 1).some((next) => readsScript(callOf(next)))
    ) {
      return `would be piped into a shell. ${HANDED_ON}`;
    }
    if (node.type !== "Command" || !part) continue;
    const call = callOf(node);
    if (part === call.name && !/\//.test(before.slice(part.pos)))
      return "would be the command itself. Choose the command with a switch";
    const code =
      OTHER_LANGUAGES.test(call.program) && /^(-[cepr]|--eval)$/.test(wordOf(call.args[call.args.indexOf(part) - 1]));
    const input = part.type.startsWith("Here") && readsScript(call);
    const remote =
      call.program === "ssh" && call.args.indexOf(part) > call.args.findIndex((arg) => !wordOf(arg).startsWith("-"));
    if (code || input || remote || scriptsOf(call).includes(part))
      return `would be run as code by ${call.program}. ${HANDED_ON}`;
  }
  return null;
}
