import { posix } from "node:path";
import type { TaskEvent } from "../core/events.ts";
import { oneLine, shorten } from "../core/text.ts";
import {
  type Call,
  callOf,
  isShell,
  parseShell,
  readsScript,
  type ShellNode,
  scriptsOf,
  within,
  wordOf,
} from "./syntax.ts";

// It catches accidents. A line that is written to get past it will.

export interface Danger {
  /** Python Whilly's name for it. */
  rule: string;
  what: string;
  /** Otherwise it is only worth a warning. */
  blocks: boolean;
}

const MAX_DEPTH = 4;

const CALL_RULES: { rule: string; what: string; matches(program: string, args: string[]): boolean }[] = [
  {
    rule: "rm-rf-root",
    what: "removes everything under /",
    matches: (program, args) =>
      program === "rm" &&
      args.some((arg) => /^-[a-z]*r|^--recursive$/.test(arg) && arg !== "--force") &&
      args.some((arg) => arg.startsWith("/") && /^\/\*?\/?$/.test(posix.normalize(arg))),
  },
  {
    rule: "git-force-push",
    what: "overwrites a remote branch",
    matches(program, args) {
      const verb = args.findIndex(
        (arg, index) => !arg.startsWith("-") && !/^(-c|--git-dir|--work-tree)$/.test(args[index - 1] ?? ""),
      );
      return (
        program === "git" &&
        args[verb] === "push" &&
        args.slice(verb).some((arg) => /^--force|^-[a-z]*f[a-z]*$|^\+./.test(arg))
      );
    },
  },
  {
    rule: "dd-raw-disk",
    what: "writes over a disk",
    matches: (program, args) => program === "dd" && args.some((arg) => /^of=\/dev\/(sd|nvme|r?disk|xvd|vd)/.test(arg)),
  },
];

/** The gravest thing that a shell line would do. `patterns` are the user's own. */
export function dangerIn(line: string, patterns: RegExp[] = [], depth = 0): Danger | null {
  const normal = line.normalize("NFKC").replace(/\$\(echo\s+(["']) +\1\)|\$\{IFS\}|\$IFS\b/g, " ");
  const custom = patterns.findIndex((pattern) => pattern.test(normal));
  if (custom >= 0) return { rule: `custom-${custom + 1}`, what: "matches one of shell_deny_patterns", blocks: true };
  if (depth > MAX_DEPTH) return null;
  const deeper = (inner: string) => dangerIn(inner, patterns, depth + 1);
  const dangers = parseShell(normal).nodes.flatMap((node) => {
    if (node.type === "Command") return inCommand(node, deeper);
    if (node.type === "Pipeline")
      return inPipeline(node.children.filter(({ type }) => type === "Command").map(callOf), deeper);
    return node.type === "Function" && callsItselfInAPipe(node)
      ? [{ rule: "fork-bomb", what: "starts processes without end", blocks: true }]
      : [];
  });
  return dangers.find((danger) => danger?.blocks) ?? dangers.find(Boolean) ?? null;
}

/** The journal's record of it. `line` has had its secrets blanked. */
export const tripped = (
  { rule, blocks }: Pick<Danger, "rule" | "blocks">,
  line: string,
  where: (TaskEvent & { type: "guard_tripped" })["where"],
): TaskEvent => ({ type: "guard_tripped", rule, blocked: blocks, excerpt: shorten(oneLine(line), 120), where });

const DOWNLOAD: Danger = { rule: "curl-pipe-shell", what: "runs a script straight from the network", blocks: true };
const downloads = ({ program }: Call): boolean => program === "curl" || program === "wget";
const callsWithin = (node: ShellNode): Call[] =>
  within(node)
    .filter(({ type }) => type === "Command")
    .map(callOf);

const isInput = ({ type, parent }: ShellNode): boolean => type === "HereDocBody" || parent?.type === "HereString";

function inCommand(command: ShellNode, deeper: (line: string) => Danger | null): (Danger | null)[] {
  const call = callOf(command);
  const args = call.args.map((arg) => wordOf(arg).toLowerCase());
  const scripts = scriptsOf(call);
  const sourced =
    isShell(call) || ["source", "."].includes(call.program)
      ? call.args.filter((arg) => arg.text?.startsWith("<("))
      : [];
  const fetched = [...scripts.filter((arg) => /^(\$\(|`)/.test(wordOf(arg))), ...sourced].some((arg) =>
    callsWithin(arg).some(downloads),
  );
  const input = readsScript(call) ? within(command).filter(isInput) : [];
  return [
    ...CALL_RULES.filter(({ matches }) => matches(call.program, args)).map(({ rule, what }) => ({
      rule,
      what,
      blocks: true,
    })),
    ...(fetched ? [DOWNLOAD] : []),
    ...[scripts, input].flatMap((words) => (words.length > 0 ? [deeper(words.map(wordOf).join(" "))] : [])),
  ];
}

function inPipeline(calls: Call[], deeper: (line: string) => Danger | null): (Danger | null)[] {
  const feeding = calls.slice(0, Math.max(0, calls.findIndex(readsScript)));
  if (feeding.some(downloads)) return [DOWNLOAD];
  const [first] = feeding;
  const echoed = first ? printedBy(first) : null;
  if (!feeding.some(({ program }) => program === "base64")) return echoed ? [deeper(echoed)] : [];
  const hidden = echoed === null ? null : deeper(Buffer.from(echoed, "base64").toString());
  return [
    hidden
      ? { ...hidden, rule: `base64:${hidden.rule}` }
      : { rule: "encoded-pipe-shell", what: "runs an encoded script", blocks: false },
  ];
}

function printedBy({ program, args }: Call): string | null {
  if (program === "printf") return wordOf(args.at(-1));
  return program === "echo"
    ? args
        .map(wordOf)
        .join(" ")
        .replace(/^(-[neE]+ )+/, "")
    : null;
}

function callsItselfInAPipe(definition: ShellNode): boolean {
  const name = wordOf(definition.children.find(({ role }) => role === "name")).toLowerCase();
  const pipes = within(definition).filter(({ type }) => type === "Pipeline");
  return pipes.some((pipe) => callsWithin(pipe).filter(({ program }) => program === name).length > 1);
}
