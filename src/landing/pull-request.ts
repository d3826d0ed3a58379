import { isDeepStrictEqual } from "node:util";
import { assertDefined, ServiceError, UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { notice } from "../core/messages/index.ts";
import { shortHash } from "../core/names.ts";
import { openPullOf, type Pull, type Remark } from "../core/pull.ts";
import { type CiCheck, isBot, type PullComment, type PullSnapshot } from "../core/pull-snapshot.ts";
import { planOf, tasksUnderWay } from "../core/queries.ts";
import type { TaskState } from "../core/state.ts";
import type { Approval } from "../core/task.ts";
import { kindOf } from "../core/task-kinds.ts";
import { plain } from "../core/text.ts";
import { contains } from "../git/ancestry.ts";
import type { Job } from "../ports/job.ts";
import type { PullRequest, PushVerdict } from "../ports/pull-request.ts";
import type { MergeMethod, PullRequestHost } from "../ports/pull-request-host.ts";
import type { Sealed, Workspace } from "../ports/workspace.ts";
import type { Services } from "../workspaces/services.ts";
import { PullBranch } from "./pull-branch.ts";
import { storyOf } from "./pull-description.ts";
import type { LandingQueue } from "./queue.ts";
import type { RemoteBase } from "./remote-base.ts";

/** Beyond this many, each is looked at less often, however much the rate limit allows. */
const AT_FULL_PACE = 10;
const MIN_POLL_MS = 100;
/** A bot reviews each push anew, and every answer is paid for. An account that seems a person's may be a program's too. */
const MAX_ANSWERS = { bot: 20, person: 50 };

/** One task's pull request, as one step uses it. Each effect is looked for before it is made. */
export class TaskPull implements PullRequest {
  readonly #branch: PullBranch;
  readonly #told = new Set<string>();
  #mayMarkReady = true;

  constructor(
    private readonly services: Services,
    private readonly landing: { queue: LandingQueue; base: RemoteBase },
    private readonly job: Job,
    private readonly task: TaskState,
  ) {
    this.#branch = new PullBranch(services, landing, job, task);
  }

  get record(): Pull | null {
    return this.task.pull;
  }

  get terms(): PullRequest["terms"] {
    const { pr_draft, pr_ready, pr_merge, pr_poll_seconds, pr_ci_minutes } = this.services.settings;
    const open = tasksUnderWay(this.services.journal.state).filter(openPullOf).length;
    const usualMs = Math.max(MIN_POLL_MS, pr_poll_seconds * 1000) * Math.max(1, open / AT_FULL_PACE);
    return {
      draft: pr_draft,
      readyWhenGreen: pr_ready,
      merge: pr_merge === "off" ? null : pr_merge,
      pollMs: Math.max(usualMs, this.#hub.periodFor(open)),
      timeoutMs: pr_ci_minutes * 60_000 || Infinity,
    };
  }

  get hasLanded(): boolean {
    return this.task.landing !== null;
  }

  readonly takeIn = (workspace: Workspace) => this.#branch.takeIn(workspace);
  readonly lacksLanded = () => this.#branch.lacksLanded();

  async push(workspace: Workspace, work: Sealed, tip: Sha | null, withBase: boolean): Promise<PushVerdict> {
    if (!withBase && (await this.#branch.isUpToDate(work, tip))) return { type: "pushed" };
    return this.#branch.push(workspace, work, tip);
  }

  async open(draft: boolean): Promise<void> {
    const { branch, key, address } = assertDefined(this.record);
    const story = storyOf(
      assertDefined(planOf(this.services.journal.state, this.task)),
      this.task,
      this.services.world.redact,
    );
    if (address) return this.#hub.describe(address.number, key, story);
    // The branch is whilly's, so one that is open from it is this one, even if its description has been rewritten.
    const earlier = (await this.#hub.from(branch)).find((other) => other.key === key || other.open);
    const { number, url } = earlier ?? (await this.#hub.open({ branch, key, draft }, story));
    this.job.record({ type: "pull_opened", number, url });
  }

  async look(): Promise<PullSnapshot | null> {
    const address = openPullOf(this.task);
    if (!address) return null;
    const seen = await this.#hub.read(address.number);
    // It was closed before the task was run again, which asks for a new one.
    if (this.record?.inherited && seen.state === "closed") this.job.record({ type: "pull_ended", end: "closed" });
    else if (this.record?.inherited) this.job.record({ type: "pull_opened", ...address });
    for (const login of seen.outsiders) {
      const why = isBot(login) ? "it is a bot" : "they are not known to have write access";
      this.#tell(
        `What ${login} says on pull requests is passed over, as ${why}. To have it answered, add "${login}" to pr_reviewers.`,
      );
    }
    return this.record?.end ? null : seen;
  }

  unheard({ comments }: PullSnapshot): PullComment[] {
    const { remarks } = assertDefined(this.record);
    // One that this step took up just before a crash has gone to nobody.
    const unheard = comments.filter(({ id }) => (remarks.get(id)?.step ?? this.job.key) === this.job.key);
    return unheard.filter(({ by }) => {
      const answered = [...remarks.values()].filter((remark) => remark.by === by).length;
      const isOver = answered >= MAX_ANSWERS[isBot(by) ? "bot" : "person"];
      if (isOver)
        this.#tell(
          `${this.task.task}: its agent has answered ${answered} comments by ${by}, and the rest are left to you.`,
        );
      return !isOver;
    });
  }

  hear(comments: PullComment[]): string[] {
    const step = this.job.key;
    this.#move(comments.map(({ id, by, url, thread }) => ({ id, by, url, thread, step })));
    return comments.map(({ text }) => this.services.world.redact(plain(text.replace(/\r\n?/g, "\n"))));
  }

  answer(text: string): void {
    const due = [...(this.record?.remarks.values() ?? [])].filter((it) => !it.answer && it.step !== this.job.key);
    this.#move(due.map((remark) => ({ ...remark, answer: this.services.world.redact(text) })));
  }

  async reply(seen: PullSnapshot, afterword = ""): Promise<void> {
    for (const remark of [...assertDefined(this.record).remarks.values()].filter((it) => it.answer && !it.replied)) {
      const mark = `re${shortHash(remark.id, 12)}`;
      const post = (thread: string | null) =>
        this.#hub.reply(seen, { ...remark, thread, answer: `${remark.answer}${afterword}` }, mark);
      if (!seen.replies.includes(mark)) {
        // Its thread may have been deleted since.
        await post(remark.thread).catch((error: unknown) =>
          remark.thread && error instanceof ServiceError && error.kind === "missing"
            ? post(null)
            : Promise.reject(error),
        );
      }
      this.#move([{ ...remark, replied: true }]);
    }
  }

  approval({ verdicts }: PullSnapshot): Approval | null {
    const { alike, head } = assertDefined(this.record);
    const there = verdicts.find(({ approves, commit }) => approves && alike.includes(commit ?? ""));
    const here = [...(this.task.execution?.reviews.values() ?? [])].findLast(
      ({ pull, decision }) => pull && pull === alike[0] && decision?.verdict === "approved" && decision.message,
    );
    const by = there?.by ?? here?.decision?.by;
    return by
      ? { by, atMs: this.services.world.clock.nowMs(), commit: there?.commit ?? assertDefined(head).commit }
      : null;
  }

  async logOf(check: CiCheck): Promise<string> {
    try {
      return this.services.world.redact(await this.#hub.logOf(check));
    } catch (error) {
      // A rate limit ends at a known time, and the log is worth that wait.
      if (!(error instanceof ServiceError) || error.waitMs > 0) throw error;
      this.#tell(`${this.task.task}: its agent gets no log of the failed check ${check.name}. ${error.message}`);
      return "Its log could not be fetched. Run the check yourself to see why it fails.";
    }
  }

  readonly missingCi = (seen: PullSnapshot) => this.#hub.missingCi(seen);
  readonly dequeue = (seen: PullSnapshot) => this.#hub.dequeue(seen);

  async markReady(seen: PullSnapshot): Promise<boolean> {
    try {
      if (this.#mayMarkReady) await this.#hub.markReady(seen);
    } catch (error) {
      if (!(error instanceof ServiceError) || error.kind === "outage") throw error;
      this.#mayMarkReady = false;
      this.#tell(
        `${this.task.task}: its draft could not be marked ready, which takes write access to Contents. ${error.message}`,
      );
    }
    return this.#mayMarkReady;
  }

  async merge(seen: PullSnapshot, method: MergeMethod): Promise<PushVerdict | null> {
    const { commit, tree } = assertDefined(this.record?.head);
    const { journal, world } = this.services;
    const base = assertDefined(await world.git.mergeBase(assertDefined(planOf(journal.state, this.task)?.tip), commit));
    // The queue's checks can take long enough for a review or a run of CI to come in.
    const grounds = ({ draft, checks, verdicts, comments }: PullSnapshot) => [draft, checks, verdicts, comments];
    const merge = async (): Promise<PushVerdict | null> => {
      const now = await this.#hub.read(assertDefined(openPullOf(this.task)).number);
      if (!isDeepStrictEqual(grounds(now), grounds(seen))) return { type: "moved" };
      return this.#hub.merge(seen, method).then(() => null);
    };
    return (await this.#branch.vetted({ commit, tree, base, unresolved: [], strays: [], foreignWork: [] }, merge))
      .verdict;
  }

  async finish(seen: PullSnapshot): Promise<void> {
    const { queue, base } = this.landing;
    const { address, head } = assertDefined(this.record);
    const { landing, source, commit: pushed } = assertDefined(head);
    if (!seen.merge) return this.job.record({ type: "pull_ended", end: "closed" });
    const { commit, by } = seen.merge;
    await queue.exclusively(this.job, async () => {
      const tip = await base.catchUp(this.job);
      if (!commit) throw new ServiceError("outage", "GitHub has not yet named the merge's commit.");
      if (!(await contains(this.services.world.git, tip, commit))) {
        const target = await this.#hub.target();
        throw new UserError(`${address?.url} is merged, but ${target} lacks its commit ${commit.slice(0, 10)}.`);
      }
      if (kindOf(this.task.spec) === "plan_pull") await base.absorb(this.job, pushed);
      const approval = this.approval(seen) ?? { by, atMs: this.services.world.clock.nowMs(), commit: seen.head };
      // Commits that were pushed there at the last moment have had no check of whilly's.
      const verified = landing.verified && seen.head === pushed;
      // The pull request was its review.
      const { reviewDue: _, ...reviewed } = landing;
      const merged = { ...reviewed, commit, source, approval, verified, pull: address?.url };
      this.job.record({ type: "pull_ended", end: "merged" }, { type: "task_landed", landing: merged });
    });
  }

  get #hub(): PullRequestHost {
    return assertDefined(this.services.world.hub);
  }

  /** Once in a run. */
  #tell(words: string): void {
    const text = this.services.world.redact(plain(words));
    if (!this.#told.has(text) && this.services.journal.state.run?.notices.some((told) => told.text === text) === false)
      this.job.record(notice("pull_request", { text }));
    this.#told.add(text);
  }

  #move(remarks: Remark[]): void {
    this.job.record(...remarks.map((remark) => ({ type: "remark_moved" as const, remark })));
  }
}
