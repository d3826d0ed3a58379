// Where the bundle goes.
import fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

export const ROOT = dirname(import.meta.dirname);
export const DIST = join(ROOT, "dist");

/** After `sudo npm install -g`, a user cannot write beside the source. */
export function folderForBundle() {
  try {
    fs.accessSync(ROOT, fs.constants.W_OK);
    return DIST;
  } catch {
    // Each install makes this file anew, whatever its version says.
    const { ino, ctimeMs } = fs.statSync(join(ROOT, "package.json"));
    return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "whilly", `${ino}-${ctimeMs}`);
  }
}
