import { lstatSync, writeFileSync } from "node:fs";
import { basename, join, parse } from "node:path";
import { asTyped } from "../../config/places.ts";
import { UserError } from "../../core/errors.ts";
import { withFolder } from "../../system/disk.ts";

// Names are Python Whilly's. All paths are absolute.

const MAX_SLUG_CHARS = 50;

export function slugOf(text: string): string {
  const words = [...text.normalize("NFC").trim().toLowerCase()].slice(0, MAX_SLUG_CHARS).join("");
  return words
    .replace(/[\s/]+/g, "-")
    .replace(/[^\p{L}\p{M}\p{N}_-]/gu, "")
    .replace(/-+/g, "-")
    .replace(/^-|-$/g, "");
}

export const prdFile = (root: string, slug: string): string => join(root, "docs", `PRD-${slug || "untitled"}.md`);

export function tasksFile(root: string, prd: string): string {
  const stem = parse(basename(prd)).name.toLowerCase();
  return join(root, ".planning", `${stem.replace(/^prd-(?=.)/, "")}_tasks.json`);
}

const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** Before anything is spent. */
export function requireFree(root: string, path: string): void {
  if (exists(path))
    throw new UserError(
      `${asTyped(root, path)} exists, and whilly overwrites nothing. Move it, or name another with --out.`,
    );
}

/** Writes the file, or one with a number beside it if it has appeared meanwhile. Returns the path that it took. */
export function writeNew(path: string, text: string): string {
  const { dir, name, ext } = parse(path);
  for (let n = 1; ; n++) {
    const free = n === 1 ? path : join(dir, `${name}-${n}${ext}`);
    if (exists(free)) continue;
    writeFileSync(withFolder(free), text, { flag: "wx" });
    return free;
  }
}
