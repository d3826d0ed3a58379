import { assertDefined, UserError } from "../core/errors.ts";
import { notice } from "../core/messages/index.ts";
import { landedBranch } from "../core/names.ts";
import { planOf } from "../core/queries.ts";
import type { PlanState } from "../core/state.ts";
import { listed } from "../core/text.ts";
import { FOLDER_BRANCH, type Folder } from "../ports/folder.ts";
import type { Job } from "../ports/job.ts";
import { backlogsOf } from "../workspaces/folder-workspace.ts";
import type { Services } from "../workspaces/services.ts";
import type { Base, MergeOrder } from "./base.ts";
import type { LandingQueue } from "./queue.ts";

/** The traffic between a plan's landed branch and the user's folder, where no branch of theirs stands between. */
export class FolderBase implements Base {
  /** `write` puts landed work into the folder. */
  constructor(
    private readonly services: Services,
    private readonly queue: LandingQueue,
    private readonly folder: Folder,
    private readonly write: Folder["write"],
  ) {}

  /** The folder may hold a task's work so far, which must not become part of where that task started from. */
  sync(job: Job): Promise<void> {
    const { plan } = this.#plan(job);
    const inUse = [...this.services.journal.state.workspaces.values()].some(
      (it) => it.plan === plan && it.task !== null,
    );
    return this.queue.exclusively(job, async () => {
      const refusal = await this.#deliver(job, { refill: false });
      if (refusal) job.record(notice("not_in_folder", { task: null, refusal }));
      else if (!inUse) await this.#takeIn(job);
    });
  }

  beforeStart(job: Job): Promise<void> {
    return this.queue.exclusively(job, async () => {
      if (!(await this.#deliver(job, { refill: false }))) await this.#takeIn(job);
    });
  }

  async afterLanding(job: Job): Promise<void> {
    const refusal = await this.#deliver(job, { refill: false });
    if (refusal) job.record(notice("not_in_folder", { task: job.scope.task, refusal }));
  }

  /** Each task starts from the folder as it then is. */
  async keepUp(): Promise<void> {}

  merge(job: Job, { through, squash }: MergeOrder): Promise<string> {
    if (through || squash)
      throw new UserError(
        `--${through ? "through" : "squash"} needs a landed branch in your repository. Here each task goes into your folder as it lands.`,
      );
    return this.queue.exclusively(job, async () => {
      const { ahead } = this.#plan(job);
      const refusal = await this.#deliver(job, { refill: true });
      if (refusal) throw new UserError(refusal);
      const { root } = this.services.places;
      return ahead
        ? `Wrote the landed work into ${root}.`
        : `Nothing to merge: all that is done is already in ${root}.`;
    });
  }

  /** Gives the folder whatever has landed since it was last given anything. Returns why not, or null. */
  async #deliver(job: Job, options: { refill: boolean }): Promise<string | null> {
    const { git } = this.services.world;
    const plan = this.#plan(job);
    const { tip } = plan;
    const known = await git.tip(FOLDER_BRANCH);
    if (!tip || !known || !(await git.hasCommit(tip))) return null;
    const common = assertDefined(await git.mergeBase(tip, known));
    if (common !== tip) {
      const inTheWay = await this.write(common, tip, options);
      if (inTheWay.length > 0) {
        return (
          `Landed work is not in your folder yet, because you have changed ${listed(inTheWay)} meanwhile. ` +
          "Nothing was overwritten, and the work is kept. Move your version aside, then run: whilly merge"
        );
      }
      // Another plan may have moved the folder on.
      const joined = async () => git.commitTree(await git.treeOf(tip), [known, tip], `Write back ${plan.plan}\n`);
      await this.folder.mark(common === known ? tip : await joined());
    }
    if (plan.ahead) job.record({ type: "base_synced", commit: tip, ahead: false, baseCommit: tip, inFolder: true });
    return null;
  }

  /** Moves the landed branch, all of which the folder has been given, on to the folder as it is now. */
  async #takeIn(job: Job): Promise<void> {
    const { git } = this.services.world;
    const plan = this.#plan(job);
    const branch = landedBranch(plan.plan);
    const [tree, tip, known] = await Promise.all([
      this.folder.snapshot(backlogsOf(this.services.journal.state)),
      git.tip(branch),
      git.tip(FOLDER_BRANCH),
    ]);
    const same = known !== null && tree === (await git.treeOf(known));
    const commit = same ? known : await git.commitTree(tree, known ? [known] : [], "The folder as it was found\n");
    if (!same) await this.folder.mark(commit);
    if (commit !== tip) await git.moveBranch(branch, commit, tip);
    if (plan.base !== FOLDER_BRANCH) job.record({ type: "base_chosen", base: FOLDER_BRANCH });
    if (plan.tip !== commit) job.record({ type: "base_synced", commit, ahead: false, baseCommit: commit });
  }

  #plan(job: Job): PlanState {
    return assertDefined(planOf(this.services.journal.state, job.scope));
  }
}
