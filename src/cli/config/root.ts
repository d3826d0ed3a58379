import { findRoot } from "../../git/discover.ts";

/** Settings can be read and written outside a repository too. */
export const settingsRoot = (): string => findRoot(process.cwd()) ?? process.cwd();
