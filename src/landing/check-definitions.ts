import { posix } from "node:path";
import type { Sha } from "../core/events.ts";
import type { ChangedFile } from "../core/review-flags.ts";
import { TEST_FILE } from "../core/test-changes.ts";
import { callOf, parseShell, scriptsOf, wordOf } from "../guard/syntax.ts";
import type { Git } from "../ports/git.ts";
import { includesOf, MAKEFILES, makeRecipes } from "./make-recipes.ts";
import { packageScripts, settingsOf, TOOLS } from "./tool-settings.ts";

const MAX_LINES = 300;
const PACKAGE_MANAGERS = ["npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "turbo", "nx", "lerna"];
const ACROSS_PACKAGES = /^(turbo|nx|lerna|-r|--recursive|-ws|--workspaces?|-w|--filter|-F|workspaces?)(=|$)/;
const INTERPRETER = /^(\.|source|(ba|da|z|k)?sh|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php)$/;
const SHELL_SCRIPT = /^#!.*\b(ba|da|z|k)?sh\b/;
/** A check that starts the product runs code that tasks are meant to change. */
const PRODUCT =
  /^(src|lib|app|bin|cmd|pkg)\/(?!.*(test|check|verify|lint|spec|validate|\bci\b))|^(main|index|app|cli|server)\.\w+$/;

/** How a shell script names its own folder. */
const OWN_FOLDER = /\$\(dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?\)|\$\{0%\/\*\}/g;

/** The part of a file's text that a check depends on. Two texts with equal parts give the check the same meaning. */
type Part = (text: string) => unknown;

/** The files whose change gives one of these commands another meaning, as the commit `from` defines it. */
export async function changedChecks(
  git: Git,
  commands: string[],
  files: ChangedFile[],
  { from, to }: { from: Sha; to: Sha },
): Promise<string[]> {
  if (commands.length === 0 || files.length === 0) return [];
  const reach = new Reach((path) => git.textAt(from, path));
  for (const command of commands) await reach.follow(command, ".");
  const changed: string[] = [];
  for (const file of files) {
    const parts = reach.partsOf(file);
    if (parts.length === 0) continue;
    const [before, after] = await Promise.all([git.textAt(from, file.path), git.textAt(to, file.path)]);
    const differs = (part: Part) => JSON.stringify(part(before ?? "")) !== JSON.stringify(part(after ?? ""));
    if (parts.some(differs)) changed.push(file.path);
  }
  return changed;
}

/** Follows command lines through the scripts and make targets that they call. */
class Reach {
  readonly #parts = new Map<string, Part[]>();
  readonly #words = new Set<string>();
  readonly #followed = new Set<string>();
  /** The scripts that run in every package of a workspace. */
  readonly #everywhere: string[] = [];

  constructor(private readonly read: (path: string) => Promise<string | null>) {}

  partsOf({ path, added, deleted, lines }: ChangedFile): Part[] {
    // To add to a test takes nothing from what it proves.
    const onlyGrows = TEST_FILE.test(path) && lines?.removed.length === 0;
    const inWorkspace = posix.basename(path) === "package.json" && !added && !deleted && this.#everywhere.length > 0;
    // A new file of a runner that no check is seen to start is the beginning of a test suite.
    const tools = TOOLS.filter(
      ({ names, runsTests }) => (runsTests && !added) || names.some((name) => this.#words.has(name)),
    );
    return [
      ...(onlyGrows ? [] : (this.#parts.get(path) ?? [])),
      ...(inWorkspace ? [(text: string) => packageScripts(text, this.#everywhere)] : []),
      ...tools.flatMap((tool) => settingsOf(tool, path) ?? []),
    ];
  }

  async follow(line: string, start: string): Promise<void> {
    const key = `${start} ${line}`;
    if (this.#followed.has(key) || this.#followed.size >= MAX_LINES) return;
    this.#followed.add(key);
    let folder = start;
    for (const node of parseShell(line).nodes.filter(({ type }) => type === "Command")) {
      const call = callOf(node);
      const args = call.args.map(wordOf);
      const words = [call.program, ...args];
      for (const word of words) this.#words.add(posix.basename(word));
      for (const script of scriptsOf(call)) await this.follow(wordOf(script), folder);
      if (call.program === "cd" && args[0] && !args[0].includes("$")) folder = posix.join(folder, args[0]);
      else if (PACKAGE_MANAGERS.includes(call.program) || words.some((word) => word === "--run" || word === "turbo"))
        await this.#followPackage(words, folder);
      else if (/^g?make$/.test(call.program)) await this.#followMake(args, folder);
      await this.#followScript([wordOf(call.name), ...args], folder);
    }
  }

  async #followPackage(words: string[], start: string): Promise<void> {
    const folder = posix.join(start, optionIn(words, ["--prefix", "-C", "--dir", "--cwd"]) ?? ".");
    const path = posix.join(folder, "package.json");
    const names = words.slice(1).map((word) => (word === "t" ? "test" : word));
    if (words.some((word) => ACROSS_PACKAGES.test(word))) this.#everywhere.push(...names);
    const scripts = packageScripts((await this.read(path)) ?? "", names);
    if (scripts.length === 0) return;
    this.#note(path, (text) => packageScripts(text, names));
    this.#note(posix.join(folder, ".npmrc"), (text) =>
      text.match(/^\s*(script-shell|ignore-scripts|node-options).*/gm),
    );
    for (const [, script] of scripts) await this.follow(script, folder);
  }

  async #followMake(args: string[], start: string): Promise<void> {
    const folder = posix.join(start, optionIn(args, ["-C", "--directory"]) ?? ".");
    const targets = args.filter((word, index) => !/^-|=|^\d+$/.test(word) && !/^-[Cf]$/.test(args[index - 1] ?? ""));
    for (const name of [optionIn(args, ["-f", "--file"]) ?? MAKEFILES].flat()) {
      const path = posix.join(folder, name);
      const texts = new Map([[path, (await this.read(path)) ?? ""]]);
      // A Map's iterator also visits what is added meanwhile.
      for (const text of texts.values())
        for (const file of includesOf(text).map((it) => posix.join(folder, it)))
          if (!texts.has(file)) texts.set(file, (await this.read(file)) ?? "");
      const recipesOf = (all: Map<string, string>) => makeRecipes([...all.values()].join("\n"), targets);
      const lines = recipesOf(texts);
      for (const file of lines.length > 0 ? texts.keys() : [])
        this.#note(file, (text) => recipesOf(new Map(texts).set(file, text)));
      for (const line of lines) await this.follow(line, folder);
    }
  }

  /** The program itself, or the first file that an interpreter among the words is given. */
  async #followScript(words: string[], folder: string): Promise<void> {
    const at = words.findIndex((word) => INTERPRETER.test(posix.basename(word)));
    const rest = words.slice(at + 1);
    const isShell = /sh$/.test(words[at] ?? "");
    const runsNoFile = at >= 0 && (isShell ? /^-[cn]$/ : /^(-[mcep]|--test|--check)$/).test(rest[0] ?? "");
    const given =
      at < 0 ? words.slice(0, 1).filter((word) => word.includes("/")) : rest.filter((word) => word[0] !== "-");
    for (const word of runsNoFile ? [] : given) {
      const path = posix.join(folder, word);
      const text =
        /^\/|[$*\n]/.test(word) || path.startsWith("..") || PRODUCT.test(path) ? null : await this.read(path);
      if (text === null) continue;
      const isShellScript = /\.(ba)?sh$/.test(path) || SHELL_SCRIPT.test(text);
      // A file of tests is held to what any other is.
      if (isShellScript || !TEST_FILE.test(path) || !/\b(assert|expect)/.test(text)) this.#note(path, (whole) => whole);
      const own = posix.relative(folder, posix.dirname(path)) || ".";
      if (isShellScript)
        await this.follow(
          text.replace(OWN_FOLDER, () => own),
          folder,
        );
      return;
    }
  }

  #note(path: string, part: Part): void {
    this.#parts.set(path, [...(this.#parts.get(path) ?? []), part]);
  }
}

function optionIn(words: string[], flags: string[]): string | undefined {
  const split = words.flatMap((word) => (word.startsWith("--") ? word.split("=") : word));
  const at = split.findIndex((word) => flags.includes(word));
  return at < 0 ? undefined : split[at + 1];
}
