import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Set by the bundler to a hash of the source. */
declare const WHILLY_BUILD: string | undefined;

/** Set by the bundler, to the package's folder if the bundle is kept outside it. */
declare const WHILLY_ROOT: string | null | undefined;

/** Tells two builds apart, even under one version number. */
export const build: string = typeof WHILLY_BUILD === "string" ? WHILLY_BUILD : "source";

const root = (typeof WHILLY_ROOT === "string" && WHILLY_ROOT) || findRoot(import.meta.dirname);

/** A file that ships with whilly. */
export const packaged = (...parts: string[]): string => join(root, ...parts);

export const readPackaged = (...parts: string[]): string => readFileSync(packaged(...parts), "utf8");

export const version = (): string => (JSON.parse(readPackaged("package.json")) as { version: string }).version;

/** The command line that runs this same whilly. */
export const whillyArgv = (...args: string[]): string[] => [process.execPath, packaged("bin", "whilly.js"), ...args];

/** A file of the bundle, which may be kept outside the package. */
export const bundled = (...parts: string[]): string =>
  join(build === "source" ? packaged("dist") : import.meta.dirname, ...parts);

/** The command line of the program that keeps a terminal's log. */
export const logKeeperArgv = (): string[] => [process.execPath, bundled("log-keeper.mjs")];

function findRoot(folder: string): string {
  const found = existsSync(join(folder, "package.json")) || folder === dirname(folder);
  return found ? folder : findRoot(dirname(folder));
}
