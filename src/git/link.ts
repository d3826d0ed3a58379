import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { basename, join } from "node:path";
import { linkedGitFolder } from "../system/git-folder.ts";

/** With one of these, git has more to set up in a new worktree than `link` knows of. */
const NOT_PLAIN = ["reftable", "config.worktree", "info/sparse-checkout"];

/**
 * Makes a folder a worktree with nothing checked out, by the layout that git documents. Unlike `git worktree add` it
 * starts no process, and nobody can meet it half made, so it need not wait its turn. False if git must do it.
 */
export function link(root: string, common: string, folder: string, head: string): boolean {
  const own = linkedGitFolder(root) ?? common;
  if (NOT_PLAIN.some((name) => fs.existsSync(join(common, name)) || fs.existsSync(join(own, name)))) return false;
  const name = `${basename(folder).replace(/[^\w-]/g, "-")}-${randomUUID().slice(0, 8)}`;
  const [draft, place] = [join(common, `whilly-${name}.tmp`), join(common, "worktrees", name)];
  try {
    fs.mkdirSync(folder, { recursive: true });
    fs.mkdirSync(draft);
    const files = { HEAD: head, commondir: "../..", gitdir: join(fs.realpathSync(folder), ".git") };
    for (const [file, text] of Object.entries(files)) fs.writeFileSync(join(draft, file), `${text}\n`);
    fs.writeFileSync(join(folder, ".git"), `gitdir: ${place}\n`);
    fs.mkdirSync(join(common, "worktrees"), { recursive: true });
    fs.renameSync(draft, place);
    return true;
  } catch {
    // Such as when the removal of the last worktree has just taken their folder away. git says what else is wrong.
    for (const path of [draft, join(folder, ".git")]) fs.rmSync(path, { recursive: true, force: true });
    return false;
  }
}
