import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** Set by the bundler to a hash of the source. */
declare const WHILLY_BUILD: string | undefined;

/** Given by `bin/load.js`, because a script that runs from a code cache has no `import()` of its own. */
declare const WHILLY_IMPORT: ((url: string) => Promise<unknown>) | undefined;

/** Imports a module that is no part of the bundle. */
export const importOutside = (url: string): Promise<unknown> =>
  typeof WHILLY_IMPORT === "function" ? WHILLY_IMPORT(url) : import(url);

/** Tells two builds apart, even under one version number. */
export const build: string = typeof WHILLY_BUILD === "string" ? WHILLY_BUILD : "source";

const root = findRoot(dirname(fileURLToPath(import.meta.url)));

/** A file that ships with whilly. */
export const packaged = (...parts: string[]): string => join(root, ...parts);

export const readPackaged = (...parts: string[]): string => readFileSync(packaged(...parts), "utf8");

export const version = (): string => (JSON.parse(readPackaged("package.json")) as { version: string }).version;

/** The command line that runs this same whilly. */
export const whillyArgv = (...args: string[]): string[] => [process.execPath, packaged("bin", "whilly.js"), ...args];

function findRoot(folder: string): string {
  const found = existsSync(join(folder, "package.json")) || folder === dirname(folder);
  return found ? folder : findRoot(dirname(folder));
}
