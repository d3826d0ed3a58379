import { assertDefined, ServiceError } from "../../core/errors.ts";
import { objectorsOf, type PullSnapshot } from "../../core/pull-snapshot.ts";
import { listed } from "../../core/text.ts";
import type { MergeMethod } from "../../ports/pull-request-host.ts";
import type { Step, StepContext } from "../../ports/step.ts";
import { asFailure, sendBack } from "../land.ts";
import { withAnswer } from "../review.ts";
import { CiWatch, markReadyIfDue, waitForCi } from "./ci.ts";
import { keepAnswer, nextComment } from "./comments.ts";
import { ended, landed, OPENING_PARAMS, publish } from "./publish.ts";
import { type PullMove, waitFor, watch } from "./watch.ts";

/** Lands the work by pull request: opens it if need be, and sees it through CI, conflicts and review to its merge. */
export const followStep: Step = {
  params: {
    ...OPENING_PARAMS,
    merge: {
      enum: [true, false, "squash", "merge", "rebase"],
      description: "Whether, or how, whilly merges it once a person has approved. The default is pr_merge.",
      default: null,
    },
  },
  lands: true,
  publishes: true,
  takesComments: true,

  run(context) {
    keepAnswer(context);
    const follower = new Follower(context);
    return watch(context, () => follower.look());
  },
};

class Follower {
  #published = false;
  /** How GitHub saw it when it was last pushed for that reason. GitHub takes a while to see a push. */
  #mended = "";
  readonly #ci: CiWatch;
  #merged = false;
  /** The merge is tried again once anything about the pull request has changed. */
  #refusal: { of: string; text: string } | null = null;

  constructor(private readonly context: StepContext) {
    this.#ci = new CiWatch(context);
  }

  /** Whatever whilly waits for on GitHub's side, it calls the person once nothing has moved for too long. */
  async look(): Promise<PullMove> {
    const move = await this.#next();
    const isStuck = typeof move === "object" && "wait" in move && move.wait.kind === "ci" && this.#ci.isOverdue;
    return isStuck ? { wait: { ...move.wait, kind: "pull_request" } } : move;
  }

  async #next(): Promise<PullMove> {
    const { context } = this;
    const { pull } = context;
    if (pull.hasLanded) return landed(context);
    const seen = await pull.look();
    if (seen && seen.state !== "open") return ended(context, seen);
    if (seen) this.#ci.note(seen);
    if (this.#merged) return waitFor("ci", "pull_merged_unseen");
    if (seen?.queue?.state === "inside") return this.#queued(seen);
    // All the comments come first, so that a review of ten lines costs one push and one run of CI.
    const comment = seen && nextComment(context, seen);
    if (comment) return comment;
    if (!seen || !this.#published || (await pull.lacksLanded())) return this.#publish();

    await pull.reply(seen);
    const { head, address } = assertDefined(pull.record);
    const { url } = assertDefined(address);
    const decision = await context.reviewPull();
    if (decision && decision.verdict !== "approved") return asFailure(decision);
    if (seen.head !== head?.commit) return this.#mend(seen, false) ?? waitForCi(url);
    if (seen.mergeability === "conflict")
      return this.#mend(seen, true) ?? waitFor("pull_request", "pull_conflict_unseen", { url });
    // Some CI starts only now.
    if (await markReadyIfDue(context, seen, this.#ci)) return waitForCi(url);
    const ci = await this.#ci.move(seen);
    if (ci) return ci;

    const objectors = objectorsOf(seen);
    const wait = (text: string) =>
      waitFor("pull_request", "pull_waits", { text: withAnswer(context, `${text}: ${url}`, true) });
    if (objectors.length > 0) return wait(`Its pull request waits for another review by ${listed(objectors)}`);
    if (!pull.approval(seen)) return wait("Its pull request waits for review");
    if (seen.draft) return wait("Its pull request is approved, but is a draft. Mark it ready");
    const doubt = await this.#ci.doubt(seen);
    if (doubt) return wait(`Its pull request is approved, but ${doubt}. Merge it yourself if that is right`);
    const method = seen.mayMerge && this.#method;
    return method ? this.#merge(seen, method, url) : wait("Its pull request is approved, and waits to be merged");
  }

  /** A queued branch takes no push, so comments wait. The queue heeds only what the repository's rules require. */
  async #queued(seen: PullSnapshot): Promise<PullMove> {
    const { pull } = this.context;
    const { url } = assertDefined(pull.record?.address);
    const isObjectedTo = objectorsOf(seen).length > 0 || this.#ci.isRed(seen);
    const isOurs = seen.mayMerge && this.#method !== null;
    if (isOurs && isObjectedTo) await pull.dequeue(seen);
    else if (isObjectedTo) return waitFor("pull_request", "pull_queued_unready", { url });
    return waitFor("ci", "pull_queued", { url });
  }

  get #method(): MergeMethod | null {
    const { merge } = this.context.params;
    const usual = this.context.pull.terms.merge;
    if (typeof merge === "string") return merge as MergeMethod;
    return merge === false ? null : (usual ?? (merge === true ? "squash" : null));
  }

  async #publish(withBase = false): Promise<PullMove> {
    const move = await publish(this.context, { withBase });
    this.#published = move === null;
    return move ?? "again";
  }

  /** Null if that has been tried for this very state. */
  #mend({ head, mergeability }: PullSnapshot, withBase: boolean): Promise<PullMove> | null {
    const state = `${head} ${mergeability}`;
    if (state === this.#mended) return null;
    return this.#publish(withBase).then((move) => {
      if (this.#published) this.#mended = state;
      return move;
    });
  }

  async #merge(seen: PullSnapshot, method: MergeMethod, url: string): Promise<PullMove> {
    const { context } = this;
    const { pull } = context;
    const soon = waitFor("ci", "pull_merging", { url });
    const { queue, mergeability } = seen;
    if (queue?.state === "dropped") {
      const why = queue.reason && ` (${queue.reason})`;
      return waitFor("pull_request", "pull_dequeued", { url, why });
    }
    if (mergeability === "unknown" || !this.#ci.hasWatchedEnough) return soon;
    // A queue brings it up to date by itself, and says which rule it breaks.
    if (mergeability === "behind" && !queue) return this.#mend(seen, true) ?? soon;
    if (mergeability === "blocked" && !queue) return waitFor("pull_request", "pull_blocked", { url });
    if (this.#refusal?.of === JSON.stringify(seen))
      return waitFor("pull_request", "pull_waits", { text: this.#refusal.text });
    await context.pause(0);
    try {
      const verdict = await pull.merge(seen, method);
      if (verdict === null && queue) return soon;
      this.#merged = verdict === null;
      if (verdict?.type !== "conflict" && verdict?.type !== "red") return "again";
      const workspace = await context.workspace();
      return await sendBack(context, workspace, await workspace.seal(), verdict);
    } catch (error) {
      if (!(error instanceof ServiceError) || error.kind === "outage") throw error;
      // GitHub says so when the base moves under a merge, and before it shows what has just been queued.
      if (/try the merge again|already in the queue/i.test(error.message)) return soon;
      this.#refusal = { of: JSON.stringify(seen), text: `${error.message} Merge it yourself: ${url}` };
      return "again";
    }
  }
}
