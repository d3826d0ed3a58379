// The project as it is now and as the task found it. With no base that git knows, every file counts as new.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import ignore from "ignore";

const NOT_SOURCE = [".git", ".whilly", "whilly_logs", "node_modules", ".venv", "venv", ".tox", "__pycache__"];

const base = process.env.WHILLY_BASE_SHA;
const hasBase = Boolean(base) && spawnSync("git", ["cat-file", "-e", `${base}^{commit}`]).status === 0;

const git = (...args) => execFileSync("git", ["--literal-pathspecs", ...args], { maxBuffer: Infinity });
const list = (command, ...args) =>
  git(command, "-z", ...args)
    .toString()
    .split("\0")
    .filter(Boolean);
const isFile = (file) => fs.lstatSync(file, { throwIfNoEntry: false })?.isFile();

function walk(folder, rules) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const name = path.join(folder, entry.name);
    if (!entry.isDirectory()) return rules.ignores(name) ? [] : [name];
    return rules.ignores(`${name}/`) ? [] : walk(name, rules);
  });
}

function listFiles() {
  if (hasBase) return list("ls-files", "--cached", "--others", "--exclude-standard").filter(fs.existsSync);
  return walk(
    ".",
    ignore()
      .add(NOT_SOURCE)
      .add(isFile(".gitignore") ? fs.readFileSync(".gitignore", "utf8") : ""),
  );
}

/** `files` has links and submodules too. `select` gives only what can be read. */
function tree(files, bytes) {
  const select = (pattern) => files.filter((file) => pattern.test(file) && (isFile(file) || !fs.existsSync(file)));
  return { files, select, bytes, text: (file) => new TextDecoder().decode(bytes(file)) };
}

const touched = new Set();
const renamed = new Map();
if (hasBase) {
  const fields = list("diff", "--name-status", "--find-renames", "--relative", base, "--").values();
  for (const status of fields) {
    const from = fields.next().value;
    const to = status.startsWith("R") ? fields.next().value : from;
    touched.add(from).add(to);
    if (to !== from) renamed.set(to, from);
  }
}

export const now = tree(listFiles(), fs.readFileSync);
export const before = tree(hasBase ? list("ls-tree", "-r", "--name-only", base) : [], (file) =>
  touched.has(file) ? git("cat-file", "blob", `${base}:./${file}`) : fs.readFileSync(file),
);
const existed = new Set(before.files);

/** What the file was called in the base, if it was there. */
export const formerName = (file) => renamed.get(file) ?? (existed.has(file) ? file : undefined);

export const changed = (pattern) => now.select(pattern).filter((file) => touched.has(file) || !existed.has(file));

export const lineAt = (text, index) => text.slice(0, index).split("\n").length;

/**
 * The faults, each `{ file, line, message }`, that `find(tree)` sees now and not in the base.
 * Lines move, so faults are told apart by file and message, and counted.
 */
export function newFaults(find) {
  const faults = find(now);
  if (faults.length === 0) return [];
  const old = find(before).map(({ file, message }) => `${file}\0${message}`);
  return faults.filter(({ file, message }) => {
    const index = old.indexOf(`${formerName(file)}\0${message}`);
    if (index >= 0) old.splice(index, 1);
    return index < 0;
  });
}

/** `newFaults` for a search that needs one file's text, and so reads only the files that changed. */
export function newFaultsInText(pattern, find) {
  const files = changed(pattern);
  return newFaults((side) =>
    (side === now ? files : files.map(formerName).filter(Boolean)).flatMap((file) =>
      find(side.text(file), file).map((fault) => ({ file, ...fault })),
    ),
  );
}
