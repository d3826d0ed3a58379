import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { PACKAGE } from "../support/project.ts";

/** From top to bottom. Folders on one line do not import each other. */
const LAYERS = [
  ["cli"],
  ["panel", "web", "mcp"],
  ["app"],
  ["compat"],
  ["onboarding", "doctor", "compliance"],
  ["runtime"],
  ["project"],
  ["controller"],
  ["steps"],
  ["landing", "planning"],
  ["fleet"],
  ["workspaces"],
  ["sandbox"],
  ["agents", "backlog", "notify", "logs", "trackers"],
  ["hosts", "git", "journal"],
  ["config"],
  ["pipeline"],
  ["guard", "terminal"],
  ["system"],
  ["views"],
  ["ports"],
  ["core"],
];

const layerOf = (folder) => LAYERS.findIndex((layer) => layer.includes(folder));

const sources = fs
  .readdirSync(`${PACKAGE}/src`, { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .map((file) => {
    const text = fs.readFileSync(`${PACKAGE}/src/${file}`, "utf8");
    const imports = [...text.matchAll(/(?:\bfrom |\bimport\()"([^"]+)"/g)].map(([, name]) => name);
    return { file, folder: file.split("/")[0], text, imports };
  });

const foldersWhere = (holds) => [...new Set(sources.filter(holds).map(({ folder }) => folder))];

test("imports point down the list of folders", () => {
  expect(foldersWhere(() => true).sort()).toEqual(LAYERS.flat().sort());
  const upward = sources.flatMap(({ file, folder, imports }) =>
    imports
      .filter((name) => name.startsWith("."))
      .map((name) => path.join(path.dirname(file), name).split("/")[0])
      .filter((target) => target !== folder && layerOf(target) <= layerOf(folder))
      .map((target) => `${file} → ${target}`),
  );
  expect(upward).toEqual([]);
});

test("no two files export a type of the same name", () => {
  const names = sources.flatMap(
    ({ text }) => text.match(/(?<=^export (?:type|interface|(?:abstract )?class) )\w+/gm) ?? [],
  );
  expect(names.filter((name, index) => names.indexOf(name) < index)).toEqual([]);
});

test("the core and the views do no I/O and read no clock", () => {
  const core = sources.filter(({ folder }) => folder === "core" || folder === "views");
  const outside = new Set(core.flatMap(({ imports }) => imports).filter((name) => !name.startsWith(".")));
  expect([...outside].sort()).toEqual([
    "@marcbachmann/cel-js",
    "ignore",
    "node:crypto",
    "node:path",
    "node:util",
    "zod",
  ]);
  expect(core.filter(({ text }) => /\bprocess\.\w|Date\.now|Math\.random/.test(text)).map(({ file }) => file)).toEqual(
    [],
  );
});

/** Calls that only look for a program, or speak of it. */
const MENTIONS = ["findProgram", "install", "ok"];

/** Whether the text gives the program's name to any other call, or puts it at the head of a list of arguments. */
const starts = (program, text) =>
  [...text.matchAll(new RegExp(String.raw`(?:(\w*)\)?\(|\[)\s*"${program}"`, "g"))].some(
    ([, callee]) => !MENTIONS.includes(callee),
  );

test.each([
  'exec("git", args)',
  'anyName(\n  "git",\n  args)',
  '(a ? b : c)("git", args)',
  'new Thing(["git", ...args])',
])("%j is seen to start git", (text) => expect(starts("git", text)).toBe(true));

test("only the command line prints or sets an exit code for a command", () => {
  const prints = ({ text }) =>
    /\b(say|sayJson|warn|note)\b[^;]*terminal\/output|process\.(stdout|exitCode|cwd)/.test(text);
  expect(sources.filter((source) => source.folder === "app" && prints(source)).map(({ file }) => file)).toEqual([]);
});

test("each outside program has one door", () => {
  expect(foldersWhere(({ text }) => starts("tmux", text) || /tmux\.(run|ask)\(/.test(text))).toEqual(["hosts"]);
  expect(foldersWhere(({ text }) => starts("git", text) || /gitRunner\(/.test(text))).toEqual(["git"]);
  const starters = sources.filter(({ imports }) =>
    imports.some((name) => /^(execa|(node:)?child_process)$/.test(name)),
  );
  expect(starters.map(({ file }) => file)).toEqual(["system/exec.ts"]);
  expect(foldersWhere(({ imports }) => imports.some((name) => /sqlite(\.ts)?$/.test(name)))).toEqual(["journal"]);
});

test("zod is imported so that the bundle can leave out its locales, which every command would load", () => {
  expect(sources.filter(({ text }) => /import (\{ z \}|z) from "zod"/.test(text)).map(({ file }) => file)).toEqual([]);
});
