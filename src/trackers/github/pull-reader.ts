import * as z from "zod";
import { ServiceError } from "../../core/errors.ts";
import { type CiCheck, type PullSnapshot, unlistedCheck } from "../../core/pull-snapshot.ts";
import type { Actions } from "./actions.ts";
import { fullName, type Repo } from "./address.ts";
import { checksIn } from "./checks.ts";
import { allPages, type Gh, type HiddenPath, type ResultPage } from "./gh.ts";
import {
  canPush,
  inPull,
  LISTS,
  pullQuery,
  type RawCheck,
  type RawPull,
  type RawSuite,
  SHAPES,
  THREAD,
  thread,
  WHOLE,
  whole,
} from "./pull-shapes.ts";
import { allSaid, heardIn, loginOf, type Talk } from "./pull-talk.ts";

const ACCESS_KEPT_MS = 5 * 60_000;

const STATES = { OPEN: "open", MERGED: "merged", CLOSED: "closed" } as const;
const RULINGS: Record<string, PullSnapshot["mergeability"]> = {
  BEHIND: "behind",
  BLOCKED: "blocked",
  UNKNOWN: "unknown",
};

/** Reads a pull request in one query, and more only for a list of over a hundred or for checks that are hidden. */
export class PullReader {
  readonly #access = new Map<string, { writes: boolean; atMs: number }>();

  constructor(
    private readonly gh: Gh,
    private readonly repo: Repo,
    private readonly actions: Actions,
    private readonly reviewers: string[],
  ) {}

  async read(number: number): Promise<PullSnapshot> {
    const named = { owner: this.repo.owner, name: this.repo.name, number };
    const hidden: HiddenPath[] = [];
    const { pullRequest: pull, viewerPermission } = (await this.gh.query(WHOLE, named, whole, hidden)).repository;
    const all = <T>(name: keyof typeof LISTS, first: ResultPage<T>) =>
      allPages(async (after) => {
        if (!after) return first;
        const shape = inPull({ [name]: SHAPES[name] });
        const next = await this.gh.query(pullQuery(LISTS[name]), { ...named, after }, shape, hidden);
        return next.repository.pullRequest[name] as ResultPage<T>;
      });
    const talk: Talk = {
      comments: await all("comments", pull.comments),
      reviews: (await all("reviews", pull.reviews)).filter(isSubmitted),
      threads: [],
    };
    for (const each of await all("reviewThreads", pull.reviewThreads)) {
      const page = async (after: string | null) =>
        after ? (await this.gh.query(THREAD, { id: each.id, after }, thread, hidden)).node.comments : each.comments;
      talk.threads.push({ ...each, said: (await allPages(page)).filter(isSubmitted) });
    }
    const shown = { checks: await all("checks", pull.checks), suites: await all("suites", pull.suites) };

    return {
      ...{ id: pull.id, state: STATES[pull.state], head: pull.headRefOid, mayMerge: canPush(viewerPermission) },
      merge: pull.state === "MERGED" ? { commit: pull.mergeCommit?.oid ?? null, by: pull.mergedBy?.login ?? "" } : null,
      mergeability: pull.mergeable === "CONFLICTING" ? "conflict" : (RULINGS[pull.mergeStateStatus] ?? "ready"),
      draft: draftOf(pull),
      isPushedAsDraft: pull.isDraft || isSincePush(pull, lastEvent(pull, /Ready/)?.createdAt),
      queue: queueOf(pull),
      checks: await this.#checks(pull, shown, hidden),
      ...heardIn(talk, await this.#writersIn(talk), this.reviewers),
    };
  }

  async #checks(
    pull: RawPull,
    shown: { checks: RawCheck[]; suites: RawSuite[] },
    paths: HiddenPath[],
  ): Promise<CiCheck[]> {
    // GitHub names a new head a moment before it lists that commit.
    if (pull.head && pull.head.oid !== pull.headRefOid) return [unlistedCheck("the last push", "pending")];
    const isIn = (path: HiddenPath, ...fields: string[]) => fields.some((field) => path.includes(field));
    const hidden = paths.filter((path) => !isIn(path, "checkSuites", "workflowRun")).length;
    const more = paths.length > 0 ? await this.actions.runsOn(pull.headRefOid) : { checks: [], suites: [] };
    return checksIn({
      checks: [...shown.checks, ...(hidden > 0 ? (more?.checks ?? []) : [])],
      suites: [...shown.suites, ...(more?.suites ?? [])],
      rollup: pull.head?.statusCheckRollup?.state ?? null,
      isUnstable: pull.mergeStateStatus === "UNSTABLE",
      hidden,
      recovered: more?.checks.length ?? 0,
      isBlind: !more || !paths.every((path) => isIn(path, "contexts", "checkSuites")),
    });
  }

  async #writersIn(talk: Talk): Promise<Set<string>> {
    const isPerson = ({ author }: { author: { __typename: string } | null }) => author?.__typename === "User";
    const writers = new Set(talk.reviews.filter((it) => isPerson(it) && it.authorCanPushToRepository).map(loginOf));
    for (const login of new Set(allSaid(talk).filter(isPerson).map(loginOf)))
      if (!writers.has(login) && (await this.#writes(login))) writers.add(login);
    return writers;
  }

  /**
   * A comment's `authorAssociation` will not do: a member of the organisation may have no access at all. GitHub tells
   * only a login that can push, so one with a fork knows writers by their reviews alone.
   */
  async #writes(login: string): Promise<boolean> {
    const known = this.#access.get(login);
    if (known && performance.now() - known.atMs < ACCESS_KEPT_MS) return known.writes;
    const path = `repos/${fullName(this.repo)}/collaborators/${encodeURIComponent(login)}/permission`;
    const { permission } = await this.gh.rest("GET", path, z.object({ permission: z.string() })).catch((error) => {
      if (error instanceof ServiceError && ["missing", "denied"].includes(error.kind)) return { permission: "none" };
      throw error;
    });
    const writes = ["admin", "maintain", "write"].includes(permission);
    this.#access.set(login, { writes, atMs: performance.now() });
    return writes;
  }
}

/** The token's owner also sees what they have not yet submitted. */
const isSubmitted = ({ state }: { state: string }): boolean => state !== "PENDING";

const lastEvent = ({ timelineItems }: RawPull, about: RegExp) =>
  timelineItems.nodes.findLast((event) => about.test(event?.__typename ?? ""));

const isSincePush = ({ head }: RawPull, time = ""): boolean =>
  Date.parse(time) >= Date.parse(head?.committedDate ?? "");

function draftOf(pull: RawPull): PullSnapshot["draft"] {
  if (!pull.isDraft) return null;
  return lastEvent(pull, /Draft|Ready/)?.__typename === "ConvertToDraftEvent" ? "again" : "still";
}

function queueOf(pull: RawPull): PullSnapshot["queue"] {
  if (!pull.isMergeQueueEnabled) return null;
  const { createdAt, reason } = lastEvent(pull, /MergeQueue/) ?? {};
  // It also leaves the queue by being merged, a moment before its state says so.
  if (pull.isInMergeQueue || reason?.toLowerCase() === "merged") return { state: "inside" };
  return isSincePush(pull, createdAt)
    ? { state: "dropped", reason: reason?.toLowerCase().replaceAll("_", " ") ?? "" }
    : { state: "outside" };
}
