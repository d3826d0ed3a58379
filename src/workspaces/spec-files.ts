import { dirname, join, relative, resolve } from "node:path";
import { isInside } from "../config/places.ts";
import type { Disk } from "../ports/world.ts";

const SPEC_NAME = /(^|[^a-z])(specs?|prd|plan|design|requirements?|research|data-model|quickstart)([^a-z]|$)/i;

/**
 * The documents that go with a backlog, from the repository's root: those it names, and the Markdown beside it.
 * The root holds all sorts of Markdown, so there only names like `spec.md` or `PRD-shop.md` count.
 */
export function findSpecFiles(disk: Disk, root: string, backlog: string, named: string[]): string[] {
  const folder = dirname(backlog);
  const beside = disk
    .list(resolve(root, folder))
    .filter((name) => /\.md$/i.test(name) && (folder !== "." || SPEC_NAME.test(name)))
    .map((name) => join(folder, name));
  const paths = [...named, ...beside]
    .map((path) => resolve(root, path))
    .filter((path) => isInside(root, path) && disk.digest(path) !== null);
  return [...new Set(paths.map((path) => relative(root, path)))].filter((path) => path !== backlog);
}
