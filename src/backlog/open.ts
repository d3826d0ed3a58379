import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Source } from "../ports/source.ts";
import { findProgram } from "../system/exec.ts";
import { BeadsSource } from "./beads-source.ts";
import { FileSource } from "./file-source.ts";
import { FolderSource } from "./folder-source.ts";

/** The backlog at this path from the root. `complain` is told of a status that did not arrive. */
export function openBacklog(root: string, path: string, complain?: (text: string) => void): Source {
  if (statSync(resolve(root, path), { throwIfNoEntry: false })?.isDirectory()) return new FolderSource(root, path);
  const bd = /(^|\/)\.beads\/[^/]+\.jsonl$/.test(path) && findProgram("bd", root);
  return bd ? new BeadsSource(root, path, bd, complain) : new FileSource(root, path);
}
