import * as z from "zod";
import { ServiceError } from "../../core/errors.ts";
import type { CiCheck, PullComment, PullSighting } from "../../core/pull-sighting.ts";
import { fullName, type Repo } from "./address.ts";
import { allPages, type Gh, type Page } from "./gh.ts";
import { markerIn } from "./markdown.ts";
import {
  inPull,
  LISTS,
  pullQuery,
  type RawCheck,
  type Said,
  SHAPES,
  THREAD,
  thread,
  WHOLE,
  whole,
} from "./pull-shapes.ts";

const ACCESS_KEPT_MS = 5 * 60_000;
const HUNK_LINES = 8;

const STATES = { OPEN: "open", MERGED: "merged", CLOSED: "closed" } as const;
const RULINGS: Record<string, PullSighting["mergeability"]> = {
  BEHIND: "behind",
  BLOCKED: "blocked",
  UNKNOWN: "unknown",
};

/** Reads a pull request in one query, and more only for a list of over a hundred. */
export class PullReader {
  readonly #access = new Map<string, { writes: boolean; atMs: number }>();

  constructor(
    private readonly gh: Gh,
    private readonly repo: Repo,
  ) {}

  async read(number: number): Promise<PullSighting> {
    const named = { owner: this.repo.owner, name: this.repo.name, number };
    const pull = (await this.gh.query(WHOLE, named, whole)).repository.pullRequest;
    const all = <T>(name: keyof typeof LISTS, first: Page<T>) =>
      allPages(async (after) => {
        if (!after) return first;
        const next = await this.gh.query(pullQuery(LISTS[name]), { ...named, after }, inPull({ [name]: SHAPES[name] }));
        return next.repository.pullRequest[name] as Page<T>;
      });
    // The token's owner also sees what they have not yet submitted.
    const reviews = (await all("reviews", pull.reviews)).filter(({ state }) => state !== "PENDING");
    const comments = await all("comments", pull.comments);
    const threads = [];
    for (const each of await all("reviewThreads", pull.reviewThreads)) {
      const page = async (after: string | null) =>
        after ? (await this.gh.query(THREAD, { id: each.id, after }, thread)).node.comments : each.comments;
      threads.push({ ...each, said: (await allPages(page)).filter(({ state }) => state !== "PENDING") });
    }

    const everything: Said[] = [...comments, ...reviews, ...threads.flatMap(({ said }) => said)];
    const people = new Set(everything.flatMap(({ author }) => (author?.__typename === "User" ? author.login : [])));
    const writers = new Set<string>();
    for (const login of people) if (await this.#writes(login)) writers.add(login);
    const byWriter = ({ author }: Said) => author?.__typename === "User" && writers.has(author.login);
    // whilly posts under the user's own login, so only the marker tells the two apart.
    const markOf = ({ viewerDidAuthor, body }: Said) => (viewerDidAuthor ? markerIn(body) : undefined);
    const asks = (it: Said) => byWriter(it) && !markOf(it) && !it.isMinimized && it.body.trim() !== "";
    const comment = (it: Said, text = it.body, thread: string | null = null): PullComment & { at: string } => ({
      ...{ id: it.id, by: it.author?.login ?? "", url: it.url, at: it.createdAt },
      ...{ text, thread },
    });

    const onLines = threads.flatMap(({ id, isResolved, path, line, said }) => {
      const trusted = said.filter((it) => byWriter(it) || markOf(it));
      return (isResolved ? [] : trusted.filter(asks)).map((it) => {
        const hunk = it.diffHunk.split("\n").slice(-HUNK_LINES).join("\n    ");
        const before = trusted.slice(0, trusted.indexOf(it)).slice(-5);
        const earlier = before.map(
          (other) => `Earlier, ${markOf(other) ? "you" : other.author?.login} said: ${other.body}`,
        );
        return comment(
          it,
          [`On ${path}${line ? `:${line}` : ""}:\n\n    ${hunk}`, ...earlier, it.body].join("\n\n"),
          id,
        );
      });
    });
    const inReviews = reviews.filter((it) => asks(it) && ["COMMENTED", "CHANGES_REQUESTED"].includes(it.state));
    const verdicts = new Map(
      reviews.filter((it) => byWriter(it) && it.state !== "COMMENTED").map((it) => [it.author?.login ?? "", it]),
    );
    return {
      ...{ id: pull.id, state: STATES[pull.state], draft: pull.isDraft, head: pull.headRefOid },
      merge: pull.state === "MERGED" ? { commit: pull.mergeCommit?.oid ?? null, by: pull.mergedBy?.login ?? "" } : null,
      mergeability: pull.mergeable === "CONFLICTING" ? "conflict" : (RULINGS[pull.mergeStateStatus] ?? "ready"),
      checks: latestOf(await all("commits", pull.commits)),
      verdicts: [...verdicts].flatMap(([by, { id, state, commit }]) =>
        state === "DISMISSED" ? [] : { id, by, approves: state === "APPROVED", commit: commit?.oid ?? null },
      ),
      comments: [...[...comments.filter(asks), ...inReviews].map((it) => comment(it)), ...onLines]
        .sort((a, b) => Date.parse(a.at) - Date.parse(b.at))
        .map(({ at: _, ...rest }) => rest),
      replies: everything.flatMap((it) => markOf(it) ?? []),
      outsiders: [...people].filter((login) => !writers.has(login)),
    };
  }

  /** A comment's `authorAssociation` will not do: a member of the organisation may have no access at all. */
  async #writes(login: string): Promise<boolean> {
    const known = this.#access.get(login);
    if (known && performance.now() - known.atMs < ACCESS_KEPT_MS) return known.writes;
    const path = `repos/${fullName(this.repo)}/collaborators/${encodeURIComponent(login)}/permission`;
    const { permission } = await this.gh.rest("GET", path, z.object({ permission: z.string() })).catch((error) => {
      if (error instanceof ServiceError && error.kind === "missing") return { permission: "none" };
      throw error;
    });
    const writes = ["admin", "maintain", "write"].includes(permission);
    this.#access.set(login, { writes, atMs: performance.now() });
    return writes;
  }
}

const ENDINGS: Record<string, CiCheck["state"]> = {
  ...{ SUCCESS: "passed", NEUTRAL: "passed", SKIPPED: "passed" },
  ...{ FAILURE: "failed", ERROR: "failed", TIMED_OUT: "failed", STARTUP_FAILURE: "failed" },
  ...{ CANCELLED: "stopped", ACTION_REQUIRED: "stopped", STALE: "stopped" },
};

/** A job that was run again is listed each time. One that has not started is the latest. */
function latestOf(checks: RawCheck[]): CiCheck[] {
  const startOf = (raw: RawCheck) => (raw.__typename === "CheckRun" && Date.parse(raw.startedAt ?? "")) || 2 ** 53;
  const named = checks
    .toSorted((a, b) => startOf(a) - startOf(b))
    .map((raw): [string, CiCheck] => {
      if (raw.__typename === "StatusContext") {
        const { context: name, state, targetUrl: url, description } = raw;
        return [name, { name, state: ENDINGS[state] ?? "pending", url, summary: description ?? "", job: null }];
      }
      const { name, status, conclusion, detailsUrl: url, title, summary, databaseId } = raw;
      const workflow = raw.checkSuite?.workflowRun?.workflow.name;
      const state = (status === "COMPLETED" && ENDINGS[conclusion ?? ""]) || "pending";
      const said = [title, summary].filter(Boolean).join("\n");
      return [`${workflow}/${name}`, { name, state, url, summary: said, job: workflow ? databaseId : null }];
    });
  return [...new Map(named).values()];
}
