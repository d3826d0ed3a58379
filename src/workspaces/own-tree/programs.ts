import fs from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { isInside } from "../../config/places.ts";
import { isCache } from "../../core/caches.ts";
import { lstat, orUnreadable, withoutLinks } from "../../system/disk.ts";
import { LOCAL_FOLDER, type Redirection } from "./redirection.ts";

const SYSTEM_FOLDER = /^(\/usr)?\/s?bin\/?$/;

/** By name: the programs on this PATH that are links to the checkout's source, as `npm link` makes them. */
export function linkedPrograms(root: string, path: string): Map<string, string> {
  const folders = path.split(":").filter((it) => isAbsolute(it) && !SYSTEM_FOLDER.test(it) && !isInside(root, it));
  const found = new Map<string, string>();
  for (const folder of folders.toReversed()) {
    for (const entry of orUnreadable(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []) {
      const target = entry.isSymbolicLink() && orUnreadable(() => fs.realpathSync(join(folder, entry.name)));
      if (target && isInside(root, target) && !isCache(relative(root, target))) found.set(entry.name, target);
      else found.delete(entry.name);
    }
  }
  return found;
}

export const programFolder = ({ folder }: Redirection): string => join(folder, LOCAL_FOLDER, "bin");

/** Links each name to the workspace's own program, which set-up may have yet to build. */
export function relinkPrograms(programs: Map<string, string>, redirection: Redirection): void {
  for (const [name, target] of programs) {
    const link = join(programFolder(redirection), name);
    fs.mkdirSync(withoutLinks(programFolder(redirection)), { recursive: true });
    if (!lstat(link)) fs.symlinkSync(redirection.path(target), link);
  }
}
