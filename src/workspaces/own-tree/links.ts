import fs from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { isInside } from "../../config/places.ts";
import { DEPENDENCIES } from "../../core/caches.ts";
import { confinedAround } from "../../git/confined/layout.ts";
import { disk, lstat, orUnreadable } from "../../system/disk.ts";
import { stagingOf } from "../overlay.ts";
import { pythonAt } from "./python.ts";
import type { Redirection } from "./redirection.ts";

const BUILD_FOLDERS = ["build", "dist", "out", "target", "_build", ".next"];

/** `OwnTree.repoint`, for what has been linked or copied from the checkout. */
export async function repointLinks(
  redirection: Redirection,
  untracked: string[],
  isForAgent: boolean,
): Promise<string | null> {
  const { root, folder } = redirection;
  // A confined task could name a program of its own for whilly to run, or a folder for whilly to copy in.
  const isConfined = confinedAround(folder) !== null;
  const mayUse = (path: string) => !isConfined || isPersons(root, path);
  let obstacle: string | null = null;
  for (const entry of untracked) {
    const path = join(folder, entry);
    const target = redirection.targetOf(path);
    const real = orUnreadable(() => fs.realpathSync(path));
    const leadsOut = real !== null && !isInside(fs.realpathSync(folder), real);
    if (fs.existsSync(join(path, "pyvenv.cfg"))) {
      const original = leadsOut ? real : join(root, entry);
      if ((leadsOut || isCopiedVenv(path)) && mayUse(original)) await replaceVenv(path, original, redirection);
    } else if (basename(path) === "node_modules") {
      const isFit = !leadsOut || !isConfined || (mayUse(real) && basename(real) === "node_modules");
      if (isFit) await repointPackages(path, redirection, isForAgent && target !== null);
    } else if (leadsOut && BUILD_FOLDERS.includes(basename(path)))
      obstacle ??= `${entry} is a link to ${real}, so a check would use a build of other code. Have setup build it in place.`;
    else if (target) relinkToOwn(path, target, redirection);
  }
  return obstacle;
}

/** Whether it is in the checkout, and in none of the folders there that a confined task can write. */
function isPersons(root: string, path: string): boolean {
  const real = orUnreadable(() => fs.realpathSync(path));
  return real !== null && !/^(\.\.|\.git|\.whilly)(\/|$)/.test(relative(fs.realpathSync(root), real));
}

/** A link to something that only the checkout has, such as data or a key, stays. */
function relinkToOwn(link: string, target: string, redirection: Redirection): void {
  const own = redirection.path(target);
  if (own === link || !fs.existsSync(own)) return;
  fs.rmSync(link);
  fs.symlinkSync(relative(dirname(link), own), link);
}

/** A copy's scripts still start the original's Python, and its editable installs import the checkout. */
function isCopiedVenv(path: string): boolean {
  const script = disk.read(join(path, "bin", "activate"));
  return script !== null && ![path, fs.realpathSync(path)].some((own) => script.includes(own));
}

async function replaceVenv(path: string, original: string, redirection: Redirection): Promise<void> {
  const python = await pythonAt(join(original, "bin", "python"), redirection.root);
  if (!python) return;
  disk.remove(path);
  await python.layOver(path, redirection);
}

/** The links among the packages that lead to the checkout's own source, as a workspace package's does. */
function linksToSource(modules: string, redirection: Redirection): { link: string; target: string }[] {
  const inScope = (scope: string) => disk.list(join(modules, scope)).map((name) => `${scope}/${name}`);
  const isInstalled = (target: string) =>
    relative(redirection.root, target)
      .split("/")
      .some((part) => DEPENDENCIES.includes(part));
  return disk
    .list(modules)
    .flatMap((name) => (name.startsWith("@") ? inScope(name) : name))
    .flatMap((name) => {
      const link = join(modules, name);
      const target = lstat(link)?.isSymbolicLink() && redirection.targetOf(link);
      return target && !isInstalled(target) ? { link, target } : [];
    });
}

/**
 * Node resolves an import from a package's real place, so a linked folder that leads back to the source is copied. So
 * is one of the person's that an agent could write to.
 */
async function repointPackages(modules: string, redirection: Redirection, isExposed: boolean): Promise<void> {
  if (lstat(modules)?.isSymbolicLink() && (isExposed || linksToSource(modules, redirection).length > 0)) {
    const source = fs.realpathSync(modules);
    fs.rmSync(modules);
    await disk.mirror(source, modules, { via: stagingOf(redirection.folder), except: [] });
  }
  for (const { link, target } of linksToSource(modules, redirection)) relinkToOwn(link, target, redirection);
}
