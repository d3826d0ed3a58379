import { BOT_SUFFIX, type CiVerdict, isBot, type PullComment, type PullSnapshot } from "../../core/pull-snapshot.ts";
import { markerIn } from "./markdown.ts";
import type { RawReview, RawThread, Said } from "./pull-shapes.ts";

const HUNK_LINES = 8;

/** All that has been said on a pull request, by anyone. */
export interface Talk {
  comments: Said[];
  reviews: RawReview[];
  threads: RawThread[];
}

export const allSaid = ({ comments, reviews, threads }: Talk): Said[] => [
  ...comments,
  ...reviews,
  ...threads.flatMap(({ said }) => said),
];

/** GraphQL leaves out the suffix by which GitHub's pages tell a bot from a person. */
export const loginOf = ({ author }: Said): string =>
  author?.__typename === "Bot" && !isBot(author.login) ? `${author.login}${BOT_SUFFIX}` : (author?.login ?? "");

/** whilly posts under the user's own login, so only the marker tells the two apart. */
const markOf = ({ viewerDidAuthor, body }: Said): string | undefined => (viewerDidAuthor ? markerIn(body) : undefined);

/** What counts of it: all that `writers` say, the comments of `reviewers`, and any bot's request for changes. */
export function heardIn(
  talk: Talk,
  writers: Set<string>,
  reviewers: string[],
): Pick<PullSnapshot, "verdicts" | "comments" | "replies" | "outsiders"> {
  const isListed = (login: string) =>
    reviewers.some((name) => [name, `${name}${BOT_SUFFIX}`].some((it) => it.toLowerCase() === login.toLowerCase()));
  const isHeard = (it: Said) =>
    writers.has(loginOf(it)) || isListed(loginOf(it)) || (it.viewerDidAuthor && !isBot(loginOf(it)));
  const asks = (it: Said) => isHeard(it) && !markOf(it) && !it.isMinimized && it.body.trim() !== "";

  const onLines = talk.threads
    .filter(({ isResolved }) => !isResolved)
    .flatMap((thread) => {
      const trusted = thread.said.filter((it) => isHeard(it) || markOf(it));
      // A bot answers each reply, and the two would go on for ever.
      const due = trusted.filter((it) => asks(it) && (!isBot(loginOf(it)) || it === thread.said[0]));
      return due.map((it) => ({
        it,
        text: inPlace(thread, it, trusted.slice(0, trusted.indexOf(it))),
        thread: thread.id,
      }));
    });
  const inReviews = talk.reviews.filter(({ state }) => ["COMMENTED", "CHANGES_REQUESTED"].includes(state));
  const others = [...talk.comments, ...inReviews].filter(asks).map((it) => ({ it, text: it.body, thread: null }));
  const everything = allSaid(talk);
  return {
    verdicts: verdictsIn(talk.reviews, writers, (login) => isBot(login) || isListed(login)),
    comments: [...others, ...onLines]
      .sort((a, b) => Date.parse(a.it.createdAt) - Date.parse(b.it.createdAt))
      .map(({ it, text, thread }): PullComment => ({ id: it.id, by: loginOf(it), url: it.url, text, thread })),
    replies: everything.flatMap((it) => markOf(it) ?? []),
    outsiders: [...new Set(everything.filter((it) => it.author && !isHeard(it) && !it.viewerDidAuthor).map(loginOf))],
  };
}

function inPlace({ path, line }: RawThread, it: RawThread["said"][number], before: Said[]): string {
  const hunk = it.diffHunk.split("\n").slice(-HUNK_LINES).join("\n    ");
  const earlier = before
    .slice(-5)
    .map((other) => `Earlier, ${markOf(other) ? "you" : loginOf(other)} said: ${other.body}`);
  return [`On ${path}${line ? `:${line}` : ""}:\n\n    ${hunk}`, ...earlier, it.body].join("\n\n");
}

function verdictsIn(reviews: RawReview[], writers: Set<string>, mayObject: (login: string) => boolean): CiVerdict[] {
  const last = new Map(reviews.filter(({ state }) => state !== "COMMENTED").map((it) => [loginOf(it), it]));
  return [...last]
    .filter(([by, { state }]) =>
      writers.has(by) ? state !== "DISMISSED" : mayObject(by) && state === "CHANGES_REQUESTED",
    )
    .map(([by, { id, state, commit }]) => ({ id, by, approves: state === "APPROVED", commit: commit?.oid ?? null }));
}
