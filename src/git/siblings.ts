import { existsSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { isInside } from "../config/places.ts";
import { readSmall } from "../config/secret-store.ts";
import { isCache } from "../core/caches.ts";
import { disk, lstat, withFolder } from "../system/disk.ts";
import { filesIn } from "./probe.ts";

/** The files in which a project names a dependency by its path. */
const MANIFEST =
  /(^|\/)(package\.json|pnpm-workspace\.yaml|[jt]sconfig[\w.-]*\.json|Cargo\.toml|go\.(mod|work)|pyproject\.toml|requirements[\w.-]*\.txt|Gemfile|composer\.json|pubspec\.yaml|mix\.exs|settings\.gradle(\.kts)?)$/;

/** Beside a worktree, these names are whilly's. */
const OWN_NAME = /\/(task|queue(\+\d+)?)$/;

/** The folders and files outside the repository that its manifests lead to, from its root, such as `../kit`. */
export async function siblingsOf(root: string): Promise<string[]> {
  const manifests = (await filesIn(root)).filter((path) => MANIFEST.test(path) && !isCache(path));
  const ways = manifests.flatMap((file) =>
    [...readSmall(join(root, file)).matchAll(/(?<![\w./])(?:\.\.\/)+[\w@.-]+/g)].map(([way]) =>
      join(dirname(file), way),
    ),
  );
  const isOutside = (way: string) => way.startsWith("../") && !isInside(resolve(root, way), root);
  return [...new Set(ways)].filter((way) => isOutside(way) && !OWN_NAME.test(way) && existsSync(resolve(root, way)));
}

/** Those that are plainly other projects. A manifest can name any folder, such as `../.ssh`. */
export const projectsAmong = (ways: string[], root: string): string[] =>
  ways.filter(
    (way) =>
      !/\/\.[^./]/.test(way) &&
      [way, ...disk.list(resolve(root, way))].some((name) => MANIFEST.test(name)) &&
      !isInside(resolve(root, way), homedir()),
  );

/** Has those ways lead from a workspace where they lead from the checkout. No link is made outside `top`. */
export function linkSiblings(ways: string[], root: string, folder: string, top: string): void {
  for (const way of ways) {
    const link = resolve(folder, way);
    const target = resolve(root, way);
    if (!isInside(top, link) || isInside(link, folder) || lstat(link)) continue;
    symlinkSync(target, withFolder(link));
  }
}
