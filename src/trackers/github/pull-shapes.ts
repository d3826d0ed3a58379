import * as z from "zod";
import { PAGE, pageOf } from "./gh.ts";

// What is asked of a pull request, and the shape of the answer. Each list can also be asked for by itself.

const list = (name: string, nodes: string) => `${name}(first: 100, after: $after) { nodes { ${nodes} } ${PAGE} }`;
const ofHead = (fields: string) => `commits(last: 1) { nodes { commit { ${fields} } } }`;

const SAID = "id url body createdAt viewerDidAuthor isMinimized author { __typename login }";
const ON_LINE = `${SAID} state diffHunk`;
const RUN = "workflowRun { event url workflow { databaseId name } }";
const REQUIRED = "isRequired(pullRequestNumber: $number)";
const CHECK = `__typename
  ... on CheckRun { name status conclusion detailsUrl title summary databaseId startedAt completedAt ${REQUIRED}
    checkSuite { databaseId ${RUN} } }
  ... on StatusContext { context state description targetUrl ${REQUIRED} }`;
const TURNS =
  "CONVERT_TO_DRAFT_EVENT, READY_FOR_REVIEW_EVENT, ADDED_TO_MERGE_QUEUE_EVENT, REMOVED_FROM_MERGE_QUEUE_EVENT";

export const LISTS = {
  comments: list("comments", SAID),
  reviews: list("reviews", `${SAID} state authorCanPushToRepository commit { oid }`),
  reviewThreads: list("reviewThreads", `id isResolved path line comments(first: 100) { nodes { ${ON_LINE} } ${PAGE} }`),
  checks: `checks: ${ofHead(`statusCheckRollup { ${list("contexts", CHECK)} }`)}`,
  suites: `suites: ${ofHead(list("checkSuites", `databaseId status conclusion createdAt ${RUN}`))}`,
};

export const pullQuery = (fields: string): string =>
  `query($owner: String!, $name: String!, $number: Int!, $after: String) {
    repository(owner: $owner, name: $name) { viewerPermission pullRequest(number: $number) { ${fields} } }
  }`;

export const WHOLE =
  pullQuery(`id state isDraft headRefOid mergeable mergeStateStatus mergeCommit { oid } mergedBy { login }
  isMergeQueueEnabled isInMergeQueue head: ${ofHead("oid committedDate statusCheckRollup { state }")}
  timelineItems(last: 20, itemTypes: [${TURNS}]) {
    nodes { __typename ... on RemovedFromMergeQueueEvent { createdAt reason } ... on ReadyForReviewEvent { createdAt } }
  }
  ${Object.values(LISTS).join("\n")}`);

export const THREAD = `query($id: ID!, $after: String) {
  node(id: $id) { ... on PullRequestReviewThread { ${list("comments", ON_LINE)} } }
}`;

const text = z.string();
const maybe = text.nullable();
const id = z.number().nullable();
const oid = z.object({ oid: text }).nullable();
const NO_PAGE = { nodes: [], pageInfo: { hasNextPage: false, endCursor: null } };

const onHead = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z
    .object({ nodes: z.array(z.object({ commit: z.object(shape) }).nullable()) })
    .transform(({ nodes }) => nodes[0]?.commit);

const said = z.object({
  ...{ id: text, url: text, body: text, createdAt: text, viewerDidAuthor: z.boolean(), isMinimized: z.boolean() },
  author: z.object({ __typename: text, login: text }).nullable(),
});
const onLine = said.extend({ state: text, diffHunk: text });
const review = said.extend({ state: text, authorCanPushToRepository: z.boolean(), commit: oid });

const workflowRun = z.object({ event: text, url: text, workflow: z.object({ databaseId: id, name: text }) }).nullable();
const suite = z.object({ databaseId: id, status: text, conclusion: maybe, createdAt: text, workflowRun });
const check = z.discriminatedUnion("__typename", [
  z.object({
    __typename: z.literal("CheckRun"),
    ...{ name: text, status: text, conclusion: maybe, detailsUrl: maybe, title: maybe, summary: maybe },
    ...{ databaseId: id, startedAt: maybe, completedAt: maybe, isRequired: z.boolean() },
    checkSuite: z.object({ databaseId: id, workflowRun }),
  }),
  z.object({
    __typename: z.literal("StatusContext"),
    ...{ context: text, state: text, description: maybe, targetUrl: maybe, isRequired: z.boolean() },
  }),
]);

/** Each gives a page. */
export const SHAPES = {
  comments: pageOf(said),
  reviews: pageOf(review),
  reviewThreads: pageOf(
    z.object({ id: text, isResolved: z.boolean(), path: text, line: z.int().nullable(), comments: pageOf(onLine) }),
  ),
  checks: onHead({ statusCheckRollup: z.object({ contexts: pageOf(check) }).nullable() }).transform(
    (commit) => commit?.statusCheckRollup?.contexts ?? NO_PAGE,
  ),
  suites: onHead({ checkSuites: pageOf(suite).nullable() }).transform((commit) => commit?.checkSuites ?? NO_PAGE),
};

export const inPull = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.object({ repository: z.object({ viewerPermission: maybe, pullRequest: z.object(shape) }) });

export const whole = inPull({
  ...{ id: text, state: z.enum(["OPEN", "MERGED", "CLOSED"]), isDraft: z.boolean(), headRefOid: text },
  ...{ mergeable: text, mergeStateStatus: text, mergeCommit: oid, mergedBy: z.object({ login: text }).nullable() },
  ...{ isMergeQueueEnabled: z.boolean(), isInMergeQueue: z.boolean() },
  head: onHead({ oid: text, committedDate: text, statusCheckRollup: z.object({ state: text }).nullable() }),
  timelineItems: z.object({
    nodes: z.array(z.object({ __typename: text, createdAt: text.optional(), reason: text.nullish() }).nullable()),
  }),
  ...SHAPES,
});

export const thread = z.object({ node: z.object({ comments: pageOf(onLine) }) });

/** An app's token has no permission to show. */
export const canPush = (viewerPermission: string | null): boolean =>
  !["READ", "TRIAGE"].includes(viewerPermission ?? "");

export type RawPull = z.output<typeof whole>["repository"]["pullRequest"];
export type Said = z.output<typeof said>;
export type RawReview = z.output<typeof review>;
export type RawThread = RawPull["reviewThreads"]["nodes"][number] & { said: z.output<typeof onLine>[] };
export type RawCheck = z.output<typeof check>;
export type RawSuite = z.output<typeof suite>;
