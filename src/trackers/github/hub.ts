import * as z from "zod";
import type { Settings } from "../../config/schema.ts";
import { ServiceError } from "../../core/errors.ts";
import { isBot } from "../../core/pull-snapshot.ts";
import { openRemote } from "../../git/remote.ts";
import type { PullRequestHost } from "../../ports/pull-request-host.ts";
import { Actions } from "./actions.ts";
import { fullName, type Repo, requireRepo } from "./address.ts";
import { allPages, Gh, PAGE, pageOf } from "./gh.ts";
import { ADD_COMMENT } from "./issues.ts";
import { inert, marker, quoted } from "./markdown.ts";
import { bodyOf, keyIn, titleOf, withBody } from "./pull-body.ts";
import { PullReader } from "./pull-reader.ts";
import { type Ends, findEnds, pushRemoteOf } from "./remotes.ts";

const MAX_REPLY_CHARS = 20_000;

const REPO = "$owner: String!, $name: String!";
const FROM = `query(${REPO}, $branch: String!, $after: String) { repository(owner: $owner, name: $name) {
  pullRequests(headRefName: $branch, first: 100, after: $after) { nodes { number url state body headRepository { id } } ${PAGE} }
} }`;
const BODY = `query(${REPO}, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { id body } }
}`;
const OPEN = `mutation($input: CreatePullRequestInput!) { createPullRequest(input: $input) { pullRequest { number url } } }`;
const UPDATE = `mutation($id: ID!, $body: String!) {
  updatePullRequest(input: { pullRequestId: $id, body: $body }) { clientMutationId }
}`;
const REPLY = `mutation($id: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: { pullRequestReviewThreadId: $id, body: $body }) { clientMutationId }
}`;
const READY = `mutation($id: ID!) { markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId } }`;
const MERGE = `mutation($input: MergePullRequestInput!) { mergePullRequest(input: $input) { clientMutationId } }`;
const ENQUEUE = `mutation($input: EnqueuePullRequestInput!) { enqueuePullRequest(input: $input) { clientMutationId } }`;
const DEQUEUE = `mutation($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }`;

const inRepository = <Shape extends z.ZodRawShape>(shape: Shape) => z.object({ repository: z.object(shape) });
const address = z.object({ number: z.int(), url: z.string() });
const listed = inRepository({
  pullRequests: pageOf(
    address.extend({ state: z.string(), body: z.string(), headRepository: z.object({ id: z.string() }).nullable() }),
  ),
});
const described = inRepository({ pullRequest: z.object({ id: z.string(), body: z.string() }) });
const opened = z.object({ createPullRequest: z.object({ pullRequest: address }) });

interface Connection {
  gh: Gh;
  repo: Repo;
  named: { owner: string; name: string };
  actions: Actions;
  reader: PullReader;
}

async function openConnection(root: string, settings: Settings): Promise<Connection> {
  const repo = await requireRepo(root, settings.pr_remote);
  const gh = new Gh(root, settings, repo.host);
  const actions = new Actions(gh, repo);
  const reader = new PullReader(gh, repo, actions, settings.pr_reviewers ?? []);
  return { gh, repo, named: { owner: repo.owner, name: repo.name }, actions, reader };
}

/** The GitHub repository that `pr_remote` is. Nothing is asked of git or GitHub until it is used. */
export function githubHub(root: string, settings: Settings, env: Record<string, string> = {}): PullRequestHost {
  const remote = openRemote(root, settings.pr_remote, env);
  let target = settings.mr_target;
  let connection: Connection | undefined;
  let knownEnds: Ends | undefined;
  async function connect(): Promise<Connection> {
    const opened = connection ?? (await openConnection(root, settings));
    connection ??= opened;
    return connection;
  }
  async function ends(): Promise<Ends> {
    const { gh, repo } = await connect();
    knownEnds ??= await findEnds(root, settings, gh, repo);
    return knownEnds;
  }
  const mutate = async (query: string, variables: object) =>
    void (await (await connect()).gh.mutate(query, variables, z.unknown()));

  const hub: PullRequestHost = {
    remote,
    pushRemote: openRemote(root, pushRemoteOf(settings), env),
    inert,

    async target() {
      target ??= await remote.defaultBranch();
      return target;
    },

    preflight: async () => void (await ends()),

    periodFor: (pulls) => connection?.gh.allowance.periodFor(pulls) ?? 0,

    async from(branch) {
      const { gh, named } = await connect();
      const { head } = await ends();
      const page = async (after: string | null) =>
        (await gh.query(FROM, { ...named, branch, after }, listed)).repository.pullRequests;
      // Anyone's fork can have a branch of that name.
      return (await allPages(page))
        .filter(({ headRepository }) => headRepository?.id === head.id)
        .map(({ number, url, state, body }) => ({ number, url, open: state === "OPEN", key: keyIn(body) }));
    },

    async open({ branch, key, draft }, story) {
      const { gh, repo } = await connect();
      const { base, head } = await ends();
      const input = {
        ...{ repositoryId: base.id, baseRefName: await hub.target(), headRefName: branch, draft },
        ...(head.id !== base.id && { headRepositoryId: head.id, headRefName: `${head.owner}:${branch}` }),
        ...{ title: titleOf(story), body: bodyOf(story, repo, key) },
      };
      const send = async (more = {}) =>
        (await gh.mutate(OPEN, { input: { ...input, ...more } }, opened)).createPullRequest.pullRequest;
      try {
        return await send();
      } catch (error) {
        // Some tokens cannot let maintainers push to a fork.
        if (error instanceof ServiceError && /fork.collab/i.test(error.message))
          return send({ maintainerCanModify: false });
        if (!(error instanceof ServiceError) || !/draft.*not supported/i.test(error.message)) throw error;
        throw new ServiceError("refused", `${fullName(repo)} cannot have draft pull requests. Set pr_draft = false.`);
      }
    },

    async describe(number, key, story) {
      const { gh, repo, named } = await connect();
      const { id, body: was } = (await gh.query(BODY, { ...named, number }, described)).repository.pullRequest;
      const body = withBody(was, bodyOf(story, repo, key), key);
      if (body !== was) await mutate(UPDATE, { id, body });
    },

    read: async (number) => (await connect()).reader.read(number),

    missingCi: async (pull) => (await connect()).actions.missingFrom(pull, await hub.target()),

    logOf: async ({ job }) => (job === null ? "" : (await connect()).actions.logOf(job)),

    reply(pull, { by, url, thread, answer = "" }, mark) {
      // A bot that is called by its name answers.
      const whose = isBot(by) ? "this" : "your";
      const call = isBot(by) ? "" : `@${by} `;
      const lead = thread ? "whilly's agent answers:" : `${call}whilly's agent answers [${whose} comment](${url}):`;
      const body = [lead, quoted(answer, MAX_REPLY_CHARS), marker(mark)].join("\n\n");
      return mutate(thread ? REPLY : ADD_COMMENT, { id: thread ?? pull.id, body });
    },

    markReady: ({ id }) => mutate(READY, { id }),

    merge({ id, head, queue }, method) {
      const input = { pullRequestId: id, expectedHeadOid: head };
      return queue
        ? mutate(ENQUEUE, { input })
        : mutate(MERGE, { input: { ...input, mergeMethod: method.toUpperCase() } });
    },

    dequeue: ({ id }) => mutate(DEQUEUE, { id }),
  };
  return hub;
}
