import { diagnose } from "../../core/diagnose.ts";
import { assertDefined } from "../../core/errors.ts";
import type { StepResult } from "../../core/pipeline.ts";
import {
  type CiCheck,
  type CiStanding,
  type PullSnapshot,
  skippedProof,
  standingOfCi,
} from "../../core/pull-snapshot.ts";
import { listed, oneLine, plain, shorten } from "../../core/text.ts";
import { untrusted } from "../../core/untrusted.ts";
import type { StepContext } from "../../ports/step.ts";
import { type PullMove, waitFor } from "./watch.ts";

/** CI takes a moment to announce itself: after a push, after a draft is marked ready, and after another workflow. */
const MAX_SETTLING_MS = 60_000;
const MAX_LOGS = 5;

/** A pull request's CI, from look to look. */
export class CiWatch {
  #last: string | undefined;
  #changedAtMs = 0;
  #missing: { of: string | undefined; text: string | null } | undefined;
  readonly #sinceMs: number;

  constructor(private readonly context: StepContext) {
    this.#sinceMs = context.nowMs();
  }

  /** Call it with each sighting. */
  note({ head, draft, queue, checks }: PullSnapshot): void {
    const now = JSON.stringify([head, draft, queue, checks.map(({ name, state }) => `${name} ${state}`).sort()]);
    if (this.#last !== undefined && this.#last !== now) this.#changedAtMs = this.context.nowMs();
    this.#last = now;
  }

  /** Nothing has moved for `pr_ci_minutes`. */
  get isOverdue(): boolean {
    return this.#quietMs > this.context.pull.terms.timeoutMs;
  }

  /** What happened just before this watch began, such as a draft's being marked ready, has had time to show. */
  get hasWatchedEnough(): boolean {
    return this.context.nowMs() - this.#sinceMs >= this.#settlingMs;
  }

  isRed(seen: PullSnapshot): boolean {
    return ["failed", "advised"].includes(standingOfCi(seen.checks, this.#named, { overdue: true }).state);
  }

  isGreen(seen: PullSnapshot): boolean {
    return this.#hasSettled && this.#standing(seen).state === "green";
  }

  /** What CI calls for before a review; null once it has nothing more for an agent or a person to mend. */
  async move(seen: PullSnapshot): Promise<PullMove | null> {
    const { history, returnsToAgent } = this.context;
    const url = this.#url;
    const standing = this.#standing(seen);
    if (standing.state === "green") return this.#hasSettled ? null : waitForCi(url);
    const { state, checks } = standing;
    const names = namesOf(checks);
    const call = (text: string) => waitFor("pull_request", "pull_waits", { text: `${text}: ${url}` });
    if (state === "pending") return this.isOverdue ? call(`CI has not finished (${names})`) : waitForCi(url);
    if (state === "stopped") return call(`CI was cancelled, or waits to be allowed (${names}). Run it again`);
    if (state === "unknown")
      return this.#hasSettled
        ? call(`Whether CI has passed is unknown. ${checks[0]?.summary}. See for yourself`)
        : waitForCi(url);
    if (state === "advised") {
      // The agent gets one turn for these, which costs no attempt.
      if (!returnsToAgent || history.some(({ result }) => result.outputs?.advised)) return null;
      return { ...(await this.#failure(checks)), sentBack: true, outputs: { advised: true } };
    }
    if (history.some(({ result }) => result.outputs?.red === seen.head))
      return call(`CI fails (${names}), and its agent changed nothing. Run it again, or comment`);
    return { ...(await this.#failure(checks)), outputs: { red: seen.head } };
  }

  /** Why CI is no proof that it can be merged, once `move` has nothing to say; null if it is. */
  async doubt(seen: PullSnapshot): Promise<string | null> {
    const standing = this.#standing(seen);
    if (standing.state !== "green") return `CI fails in what is not required (${namesOf(standing.checks)})`;
    const skipped = skippedProof(seen.checks, this.#named);
    if (skipped.length > 0) return `CI has skipped ${namesOf(skipped)}`;
    if (!this.#missing || this.#missing.of !== this.#last)
      this.#missing = { of: this.#last, text: await this.context.pull.missingCi(seen) };
    return this.#missing.text;
  }

  get #named() {
    return this.context.policy.pr?.ciChecks ?? [];
  }

  get #url(): string {
    return assertDefined(this.context.pull.record?.address).url;
  }

  get #quietMs(): number {
    return this.context.nowMs() - Math.max(this.#changedAtMs, assertDefined(this.context.pull.record?.head).atMs);
  }

  get #hasSettled(): boolean {
    return this.#quietMs >= this.#settlingMs;
  }

  get #settlingMs(): number {
    return Math.min(2 * this.context.pull.terms.pollMs, MAX_SETTLING_MS);
  }

  #standing({ checks }: PullSnapshot): CiStanding {
    return standingOfCi(checks, this.#named, { overdue: this.isOverdue });
  }

  async #failure(checks: CiCheck[]): Promise<StepResult> {
    const reports = [];
    for (const check of checks.slice(0, MAX_LOGS)) {
      const log = await this.context.pull.logOf(check);
      reports.push([`${check.name} failed.`, check.url, shorten(check.summary, 2000), log].filter(Boolean).join("\n"));
    }
    const said = plain(reports.join("\n\n"));
    return {
      outcome: "fail",
      summary: `CI fails: ${namesOf(checks)}`,
      output: `Your pull request is open, and its CI fails. If that has nothing to do with your change, change nothing, and say so.\n\n${untrusted("what CI reported", said)}`,
      diagnosis: diagnose(said)?.name,
    };
  }
}

export const waitForCi = (url: string): PullMove => waitFor("ci", "pull_in_ci", { url });

/** Marks a draft ready for review once a person has approved it, or with `pr_ready` once it is green. */
export async function markReadyIfDue({ pull }: StepContext, seen: PullSnapshot, ci: CiWatch): Promise<boolean> {
  const isDue =
    seen.draft === "still" && (pull.approval(seen) !== null || (pull.terms.readyWhenGreen && ci.isGreen(seen)));
  return isDue && pull.markReady(seen);
}

const namesOf = (checks: CiCheck[]): string =>
  listed([...new Set(checks.map(({ name }) => shorten(oneLine(name), 60)))]);
