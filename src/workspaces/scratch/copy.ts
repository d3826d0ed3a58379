import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import type { Places } from "../../config/places.ts";
import type { Settings } from "../../config/schema.ts";
import { isCache } from "../../core/caches.ts";
import { assertDefined, messageOf } from "../../core/errors.ts";
import { listed, shellWord } from "../../core/text.ts";
import { openPrivateGit, privateRepository } from "../../git/private.ts";
import { openGit } from "../../git/repository.ts";
import { isLocked, takeLock } from "../../journal/lock.ts";
import type { Git } from "../../ports/git.ts";
import type { Confined, Sandbox } from "../../ports/sandbox.ts";
import type { OwnTree } from "../../ports/world.ts";
import { confining, sandboxFor } from "../../sandbox/sandbox.ts";
import { disk } from "../../system/disk.ts";
import { exec } from "../../system/exec.ts";
import { readJson } from "../../system/json.ts";
import { freePort } from "../../system/ports.ts";
import { endTree, noteGroup } from "../../system/processes.ts";
import { type ByHand, folderByHand } from "../orphans.ts";
import { stagingOf } from "../overlay.ts";
import { ownTree } from "../own-tree/index.ts";
import { setupVariables } from "../task-variables.ts";
import { fill } from "./fill.ts";
import type { Origin } from "./origin.ts";

const TERM_GRACE_MS = 3000;

const recordSchema = z.object({
  what: z.string(),
  port: z.int(),
  morePorts: z.array(z.int()).default([]),
  /** What is to run before it goes, with its variables and its limit. */
  teardown: z
    .object({ lines: z.array(z.string()), env: z.record(z.string(), z.string()), timeoutMs: z.number() })
    .optional(),
  /** Whose worktree it is. */
  repository: z.enum(["user", "private", "none"]),
  /** How it was when a person got it: its commit, and the digest of each file that may differ from that. */
  given: z.object({ head: z.string(), files: z.array(z.tuple([z.string(), z.string().nullable()])) }).nullable(),
  /** Its processes have been ended. */
  ended: z.boolean(),
});
type ScratchRecord = z.output<typeof recordSchema>;

export type ScratchProject = { places: Places; settings: Settings };

/** Beside the tasks' worktrees and not among them, where the journal accounts for every folder. */
const topOf = ({ worktrees }: Places): string => `${worktrees}-try`;

/**
 * A throw-away copy of a tree, outside the repository. It needs no controller and is not in the journal: a record
 * lies beside it, and a lock of its own says whether whoever made it is still there.
 */
export class ScratchCopy {
  readonly ownTree: OwnTree;
  readonly sandbox: Sandbox | undefined;
  readonly #git: Git;
  #unlock: (() => void) | null = null;
  #brought: string[] = [];

  private readonly root: string;

  private constructor(
    { places, settings }: ScratchProject,
    readonly path: string,
    private readonly record: ScratchRecord,
  ) {
    const { root } = places;
    this.root = root;
    this.sandbox = sandboxFor(places, settings);
    this.#git = confining(record.repository === "private" ? openPrivateGit(root) : openGit(root), this.sandbox);
    this.ownTree = ownTree(
      root,
      record.repository === "none" ? { untracked: async () => disk.list(path) } : this.#git,
      dirname(path),
    );
  }

  /** The caller must `close` it. */
  static async make(
    where: ScratchProject,
    origin: Origin,
    specFiles: string[],
    wanted: { ports: number; taken: number[] },
  ): Promise<ScratchCopy> {
    const { places } = where;
    const taken = new Set([...wanted.taken, ...ScratchCopy.all(where).flatMap(({ ports }) => ports)]);
    const found = new Set<number>();
    while (found.size < wanted.ports) {
      const free = await freePort();
      if (!taken.has(free)) found.add(free);
    }
    const [port = 0, ...morePorts] = found;
    mkdirSync(topOf(places), { recursive: true, mode: 0o700 });
    const path = join(topOf(places), `${origin.task?.slug ?? "tree"}-${randomUUID().slice(0, 8)}`);
    const owner = origin.isPrivate ? "private" : "user";
    const repository = origin.commit === null ? "none" : owner;
    const copy = new ScratchCopy(where, path, {
      what: origin.what,
      port,
      morePorts,
      repository,
      given: null,
      ended: false,
    });
    copy.#unlock = assertDefined(takeLock(`${path}.lock`));
    copy.#note({});
    try {
      copy.#brought = await fill(path, origin, copy.#git, places, specFiles);
      await copy.ownTree.equip(path);
      return copy;
    } catch (error) {
      await copy.close();
      throw error;
    }
  }

  /** Those that are open, were kept, or were left by a process that was killed. */
  static all(where: ScratchProject): ScratchCopy[] {
    const { places } = where;
    return disk.list(topOf(places)).flatMap((name) => {
      const file = join(topOf(places), name);
      const record = name.endsWith(".json") && readJson(file, recordSchema);
      return record ? new ScratchCopy(where, file.replace(/\.json$/, ""), record) : [];
    });
  }

  get what(): string {
    return this.record.what;
  }

  get port(): number {
    return this.record.port;
  }

  get ports(): number[] {
    return [this.port, ...this.record.morePorts];
  }

  /** For before the set-up. It is on record, so that `whilly clean` runs it for a process that was killed. */
  tearsDownWith(teardown: ScratchRecord["teardown"]): void {
    this.#note({ teardown });
  }

  /** A process that is to end with the copy carries this variable, and must be in a session of its own. */
  get marker(): [name: string, value: string] {
    return ["WHILLY_COPY", basename(this.path).slice(-8)];
  }

  get standing(): "open" | "abandoned" | "kept" | "discarded" {
    if (isLocked(`${this.path}.lock`)) return "open";
    if (!this.record.ended) return "abandoned";
    return existsSync(this.path) ? "kept" : "discarded";
  }

  get byHand(): ByHand {
    const { repository } = this.record;
    const { look, remove } = folderByHand({ path: this.path, linked: repository !== "none", branch: null });
    const aimed = `git --git-dir=${shellWord(privateRepository(this.root))} `;
    return { look, remove: repository === "private" ? remove.replace("git ", () => aimed) : remove };
  }

  /** From now on, any difference from what it holds is somebody's work. */
  async handOver(): Promise<void> {
    const { head, changes } = assertDefined(await this.#git.status(this.path));
    const paths = new Set([...changes.map(({ path }) => path), ...this.#brought].filter((path) => !isCache(path)));
    this.#note({ given: { head, files: [...paths].map((path) => [path, disk.digest(join(this.path, path))]) } });
  }

  /** What removing it would lose; null if nothing. */
  async work(): Promise<string | null> {
    const { given } = this.record;
    if (!given || disk.list(this.path).length === 0) return null;
    const status = await this.#git.status(this.path);
    if (!status) return "it is no longer a worktree, so whilly cannot tell what has changed in it";
    if (status.head !== given.head) return "it is on another commit than it was given";
    const known = new Map(given.files);
    const changed = [
      ...status.changes.flatMap(({ path, untracked }) => (known.has(path) || (untracked && isCache(path)) ? [] : path)),
      ...given.files.flatMap(([path, digest]) => (disk.digest(join(this.path, path)) === digest ? [] : path)),
    ];
    return changed.length > 0 ? `files have changed in it: ${listed(changed, 5)}` : null;
  }

  /** What to start for a command line, in the sandbox if there is one. That is to be released by the `id`. */
  async launchOf(line: string, how: Pick<Confined, "role" | "cwd" | "env">) {
    const given = { ...how, id: randomUUID().slice(0, 8), argv: ["/bin/sh", "-c", line] };
    const { argv, cwd, env } = (await this.sandbox?.enclose(given)) ?? given;
    const [program = "", ...args] = argv;
    return { id: given.id, program, args, cwd, env };
  }

  /** To be told of a process that carries the marker when it starts, and again as soon as it has ended. */
  noteLeader(pid: number): void {
    noteGroup(`${this.path}.group`, pid);
  }

  async endProcesses(): Promise<void> {
    const groupFile = `${this.path}.group`;
    await endTree({ marker: this.marker.join("="), groupFile }, TERM_GRACE_MS);
    disk.remove(groupFile);
  }

  /** Ends its processes and removes it, unless it holds work. Returns why it is kept, or null. */
  async close(print = (_: string) => {}): Promise<string | null> {
    try {
      await this.endProcesses();
      await this.#tearDown(print);
      const reason = (await this.work()) ?? (await this.#remove());
      if (reason) this.#note({ ended: true });
      else disk.remove(`${this.path}.json`);
      return reason;
    } finally {
      this.#unlock?.();
      this.#unlock = null;
      disk.remove(`${this.path}.lock`);
    }
  }

  async #tearDown(print: (text: string) => void): Promise<void> {
    const { lines = [], env, timeoutMs } = this.record.teardown ?? {};
    const cwd = existsSync(this.path) ? this.path : dirname(this.path);
    for (const line of lines) {
      const variables = { ...setupVariables(disk, this.path), ...env };
      const { id, program, args, ...how } = await this.launchOf(line, { role: "setup", cwd, env: variables });
      const { code } = await exec(program, args, { ...how, timeoutMs });
      this.sandbox?.release(id);
      if (code !== 0) print(`teardown \`${line}\` failed, so what set-up started may still be running.`);
    }
    if (lines.length > 0) this.#note({ teardown: undefined });
  }

  async #remove(): Promise<string | null> {
    try {
      disk.remove(stagingOf(this.path));
      // git refuses a worktree that was only half made, but forgets one whose folder has gone.
      if (!this.record.given) disk.remove(this.path);
      if (this.record.repository !== "none") await this.#git.removeWorktree(this.path);
      return null;
    } catch (error) {
      return `it could not be removed: ${messageOf(error)}`;
    }
  }

  #note(news: Partial<ScratchRecord>): void {
    disk.write(`${this.path}.json`, JSON.stringify(Object.assign(this.record, news)));
  }
}
