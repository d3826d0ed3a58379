import { join } from "node:path";
import { attempt } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import type { Job } from "../ports/job.ts";
import { Mutex } from "./mutex.ts";
import type { Services } from "./services.ts";
import { copyableCommands, isInstalled, setupOf, voidsSetup } from "./setup-inputs.ts";

/** Beside a plan's worktrees. No task's name has a plus in front. */
export const INSTALLS_FOLDER = "+installed";

/** What one install has made, at this commit. */
interface Original {
  commit: Sha;
  setup: string;
  /** Null if it cannot be moved to another folder. */
  paths: string[] | null;
}

/**
 * Has a plan's packages installed once. What the install made is copied aside before anything else has run beside it,
 * and each later worktree gets a copy of that, so no task sees what another has done to its own.
 */
export class Installs {
  readonly #mutex = new Mutex();
  readonly #originals = new Map<string, Original>();

  constructor(private readonly services: Services) {}

  /** Gives a new worktree the result of the first set-up commands, by a copy or by `run`. Returns how many that is. */
  async provide(job: Job, folder: string, most: number, run: (count: number) => Promise<void>): Promise<number> {
    const { world, settings } = this.services.forPlan(job.scope);
    const { git, disk } = world;
    const count = Math.min(most, copyableCommands(settings, disk.read(join(folder, "package.json")) ?? ""));
    if (count === 0 || !settings.copy_installs) return 0;
    const [status, before] = await Promise.all([git.status(folder), git.untracked(folder)]);
    const changedInputs = async (commit: Sha) => voidsSetup(settings, await git.changedSince(folder, commit));
    // Somebody has worked in it, or it has the person's own packages.
    if (
      !status ||
      before.some(isInstalled) ||
      voidsSetup(
        settings,
        status.changes.map(({ path }) => path),
      )
    )
      return 0;

    const plan = job.scope.plan ?? "";
    const setup = setupOf(settings);
    const install = async (): Promise<Original> => {
      await run(count);
      const made = (await git.untracked(folder)).filter((path) => !before.includes(path));
      const isTouched = (await git.changedSince(folder, status.head)).some(
        (path) => !status.changes.some((it) => it.path === path),
      );
      const canMove =
        made.length > 0 && made.every(isInstalled) && !isTouched && !(await git.namesItself(folder, made));
      return { commit: status.head, setup, paths: canMove ? made : null };
    };

    const rest = await this.#mutex.pass(plan, job, async () => {
      const original = this.#originals.get(plan);
      // The others wait for the first install. None waits for one of another's inputs.
      if (!original) return this.#keep(plan, folder, await install());
      if (original.setup !== setup || (await changedInputs(original.commit))) return "install anew";
      const isCopied = original.paths && (await this.#copy(plan, this.#folderOf(plan), folder, original.paths));
      return isCopied ? undefined : "install";
    });
    if (rest === "install") await run(count);
    if (rest !== "install anew") return count;
    const newer = await install();
    await this.#mutex.pass(plan, job, () => this.#keep(plan, folder, newer));
    return count;
  }

  /** Also what an earlier controller has left. */
  removeAll(): void {
    this.#originals.clear();
    for (const plan of this.services.journal.state.plans.keys()) this.services.world.disk.remove(this.#folderOf(plan));
  }

  #folderOf(plan: string): string {
    return join(this.services.places.worktrees, plan, INSTALLS_FOLDER);
  }

  async #keep(plan: string, folder: string, original: Original): Promise<undefined> {
    this.#originals.delete(plan);
    this.services.world.disk.remove(this.#folderOf(plan));
    const isKept = original.paths && (await this.#copy(plan, folder, this.#folderOf(plan), original.paths));
    this.#originals.set(plan, isKept ? original : { ...original, paths: null });
  }

  /** False if it could not be done, as on a full disk or with the original deleted. An install then does the job. */
  async #copy(plan: string, from: string, to: string, paths: string[]): Promise<boolean> {
    const { disk } = this.services.world;
    const via = join(this.#folderOf(plan), "+on-its-way");
    const isThere = (path: string) => disk.list(join(from, path)).length > 0 || disk.digest(join(from, path)) !== null;
    const copyAll = async () => {
      disk.write(`${via}.note`, "Installed packages, of which each new worktree gets a copy.\n");
      for (const path of paths) await disk.mirror(join(from, path), join(to, path), { via, except: [] });
    };
    return paths.every(isThere) && !((await attempt(copyAll)) instanceof Error);
  }
}
