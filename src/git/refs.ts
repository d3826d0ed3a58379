import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Sha } from "../core/events.ts";
import { REMOTE_PREFIX } from "../core/pull.ts";
import { endingIn } from "../system/attendant.ts";
import { disk, orMissing } from "../system/disk.ts";
import { linkedGitFolder } from "../system/git-folder.ts";
import { type AskGit, gitAttendant, line, type RunGit } from "./run.ts";

export const refOf = (branch: string | null): string =>
  branch === null ? "HEAD" : `refs/${branch.startsWith(REMOTE_PREFIX) ? "" : "heads/"}${branch}`;

const COMMITTED = endingIn("commit: ok\n");

/** Makes, moves and deletes branches, and says where they are checked out. */
export class Refs {
  readonly #ask: AskGit;
  #common: Promise<string> | undefined;

  constructor(
    private readonly root: string,
    env: Record<string, string>,
    private readonly git: RunGit,
  ) {
    this.#ask = gitAttendant(root, ["update-ref", "-m", "whilly", "-z", "--stdin"], env);
  }

  /** The git folder that all the worktrees share. */
  commonFolder(): Promise<string> {
    this.#common ??= this.git(this.root, ["rev-parse", "--path-format=absolute", "--git-common-dir"]).then(line);
    return this.#common.catch((error: unknown) => {
      this.#common = undefined;
      throw error;
    });
  }

  /** Throws unless the branch is at `from`. Null is no branch, on either side. */
  async update(branch: string, to: Sha | null, from: Sha | null): Promise<void> {
    const [verb, ...values] = to === null ? ["delete", from] : from === null ? ["create", to] : ["update", to, from];
    await this.#transact(`${verb} ${refOf(branch)}`, ...values);
  }

  /** Wherever it is now. */
  set(branch: string, to: Sha): Promise<void> {
    return this.#transact(`update ${refOf(branch)}`, to, "");
  }

  async #transact(...words: (string | null | undefined)[]): Promise<void> {
    await this.#ask(["start", ...words, "commit", ""].join("\0"), COMMITTED);
  }

  async checkoutOf(branch: string): Promise<string | null> {
    const common = await this.commonFolder();
    const folders = [common, ...disk.list(join(common, "worktrees")).map((name) => join(common, "worktrees", name))];
    const isOn = (folder: string) =>
      orMissing(() => readFileSync(join(folder, "HEAD"), "utf8"))?.includes(refOf(branch));
    // Where HEADs are files, they say that nobody has it without a process being started.
    if (!existsSync(join(common, "reftable")) && !folders.some(isOn)) return null;
    const args = ["for-each-ref", "--count=1", "--format=%(worktreepath)", refOf(branch)];
    const checkout = line(await this.git(this.root, args)) || null;
    // For a checkout whose git folder is elsewhere, git names that folder.
    return checkout && checkout === linkedGitFolder(this.root) ? this.root : checkout;
  }
}
