import path from "node:path";
import { project } from "../support/project.ts";
import { until } from "../support/until.ts";
import { connection, github, refuse, user, withRemote } from "./github.ts";
import { ci } from "./github-ci.ts";
import { issues } from "./github-issues.ts";

const WRITERS = ["dev", "maintainer"];

/** Gives a stand-in GitHub that has issues its pull requests, over a real bare repository. `maintainer` may write. */
export function pulls(hub, box) {
  const bare = withRemote(box);
  const git = (...args) => box.git("--git-dir", bare, ...args);
  const attempt = (...args) => {
    try {
      return git(...args);
    } catch {
      return null;
    }
  };
  let clock = Date.parse("2030-01-01");
  const said = (type, login, body, more) =>
    hub.add(type, {
      ...{ author: user(login), body, viewerDidAuthor: login === hub.viewer, isMinimized: false },
      ...{ createdAt: new Date(++clock).toISOString(), url: `https://github.com/acme/app/said/${clock}`, ...more },
    });
  hub.comment = (login, body, more) => said("IssueComment", login, body, more);
  hub.pulls = [];
  hub.hasMergeQueue = false;
  ci(hub);
  hub.remote = git;
  hub.fileAt = (ref, file) => attempt("show", `${ref}:${file}`);
  hub.pull = (index = 0) => until(`pull request ${index + 1}`, () => hub.pulls[index], hub.explain);
  hub.explain = async () => JSON.stringify(await box.status(), null, 1);

  /** Someone's commit, from a clone of their own. */
  hub.push = (branch, file, text) => {
    const clone = path.join(box.top, `clone-${++clock}`);
    box.git("clone", "--quiet", "--branch", branch, bare, clone);
    box.write(path.join(clone, file), text);
    for (const args of [
      ["add", "."],
      ["commit", "-qm", `Change ${file}`],
      ["push", "-q"],
    ])
      box.git("-C", clone, ...args);
  };

  /** Makes acme/app one that the login can only read, and dev/app its fork, as the remote `fork`. */
  hub.fork = () => {
    hub.repository.viewerPermission = "READ";
    const folder = withRemote(box, "fork", "git@github.com:dev/app.git");
    hub.others["dev/app"] = hub.add("Repository", { viewerPermission: "ADMIN", folder });
  };

  function open({ headRefName: named, headRepositoryId, baseRefName, title, body, draft }) {
    const headRepository = headRepositoryId ? hub.node(headRepositoryId) : hub.repository;
    const headRefName = named.replace(/^dev:/, "");
    const ref = headRepositoryId ? `refs/pull/${hub.lastNumber + 1}/head` : headRefName;
    const headOid = () => {
      if (headRepositoryId) attempt("fetch", "--quiet", headRepository.folder, `+${headRefName}:${ref}`);
      return attempt("rev-parse", "--verify", ref);
    };
    if (!headOid()) refuse("UNPROCESSABLE", "Head sha can't be blank");
    if (hub.pulls.some((other) => other.headRefName === headRefName && other.state === "OPEN"))
      refuse("UNPROCESSABLE", `A pull request already exists for acme:${headRefName}.`);
    const number = ++hub.lastNumber;
    const mergedTree = () => attempt("merge-tree", "--write-tree", baseRefName, ref);
    let commit = null;
    const pull = hub.add("PullRequest", {
      ...{ number, headRefName, title, body, isDraft: draft, state: "OPEN", headRepository, events: [] },
      ...{ url: `https://github.com/acme/app/pull/${number}`, said: [], verdicts: [], threads: [], lastHead: null },
      isCrossRepository: headRepository !== hub.repository,
      isMergeQueueEnabled: () => hub.hasMergeQueue,
      isInMergeQueue: () =>
        pull.events.findLast(({ __typename }) => /Queue/.test(__typename))?.__typename === "AddedToMergeQueueEvent",
      timelineItems: (page) => connection(pull.events, page),
      headRefOid: () => pull.lastHead ?? headOid(),
      mergeable: () => (pull.state !== "OPEN" ? "UNKNOWN" : mergedTree() ? "MERGEABLE" : "CONFLICTING"),
      mergeStateStatus: () => pull.ruling ?? "CLEAN",
      comments: (page) => connection(pull.said, page),
      reviews: (page) => connection(pull.verdicts, page),
      reviewThreads: (page) => connection(pull.threads, page),
      commits(_page, _context, { path }) {
        // One query asks several times, and gets the same commit.
        if (!["checks", "suites"].includes(path.key) || !commit) {
          const [oid, committedDate] = git("log", "-1", "--format=%H %cI", pull.headRefOid()).split(" ");
          commit = { oid, committedDate, ...hub.ciOf(oid) };
        }
        return { nodes: [{ commit }] };
      },

      happen: (__typename, more) => pull.events.push({ __typename, createdAt: new Date().toISOString(), ...more }),
      say: (login, text) => pull.said.push(hub.comment(login, text)),
      review: (login, state, text = "") =>
        pull.verdicts.push(
          said("PullRequestReview", login, text, {
            ...{ state, commit: { oid: pull.headRefOid() } },
            authorCanPushToRepository: WRITERS.includes(login),
          }),
        ),
      sayOnLine(login, file, text) {
        const thread = hub.add("PullRequestReviewThread", { isResolved: false, path: file, line: 1, said: [] });
        thread.comments = (page) => connection(thread.said, page);
        thread.add = (by, words) =>
          thread.said.push(
            said("PullRequestReviewComment", by, words, { state: "SUBMITTED", diffHunk: "@@ -0,0 +1 @@" }),
          );
        thread.add(login, text);
        pull.threads.push(thread);
        return thread;
      },
      /** Squashes it, and deletes its branch. */
      merge(login) {
        const oid = git("commit-tree", mergedTree(), "-p", baseRefName, "-m", `${pull.title} (#${number})`);
        Object.assign(pull, {
          state: "MERGED",
          lastHead: pull.headRefOid(),
          mergeCommit: { oid },
          mergedBy: user(login),
        });
        git("update-ref", `refs/heads/${baseRefName}`, oid);
        git("update-ref", "-d", `refs/heads/${headRefName}`);
      },
    });
    hub.pulls.push(pull);
    return pull;
  }

  hub.repository.pullRequest = ({ number }) => hub.pulls.find((pull) => pull.number === number);
  hub.repository.pullRequests = ({ headRefName, states, ...page }) =>
    connection(
      hub.pulls.filter((pull) => (states ? states.includes(pull.state) : pull.headRefName === headRefName)),
      page,
    );
  hub.repository.object = ({ expression }) => {
    const fileOf = (name) => ({ name, object: { __typename: "Blob", text: git("show", `${expression}/${name}`) } });
    const names = attempt("ls-tree", "--name-only", expression)?.split("\n");
    return names && { __typename: "Tree", entries: names.map(fileOf) };
  };
  const mergeable = ({ pullRequestId, expectedHeadOid }) => {
    const pull = hub.node(pullRequestId);
    if (hub.repository.viewerPermission === "READ") refuse("FORBIDDEN", "dev does not have the correct permissions");
    if (pull.isDraft || pull.mergeable() !== "MERGEABLE") refuse("UNPROCESSABLE", "Pull Request is not mergeable");
    if (expectedHeadOid !== pull.headRefOid())
      refuse("UNPROCESSABLE", "Head branch was modified. Review and try the merge again.");
    return pull;
  };
  Object.assign(hub.root, {
    createPullRequest: ({ input }) => ({ pullRequest: open(input) }),
    updatePullRequest: ({ input }) => ({
      pullRequest: Object.assign(hub.node(input.pullRequestId), { body: input.body }),
    }),
    markPullRequestReadyForReview({ input }) {
      const pullRequest = Object.assign(hub.node(input.pullRequestId), { isDraft: false });
      pullRequest.happen("ReadyForReviewEvent");
      return { pullRequest };
    },
    addPullRequestReviewThreadReply({ input }) {
      hub.node(input.pullRequestReviewThreadId).add(hub.viewer, input.body);
      return {};
    },
    enqueuePullRequest: ({ input }) => mergeable(input).happen("AddedToMergeQueueEvent") && {},
    dequeuePullRequest: ({ input }) =>
      hub.node(input.id).happen("RemovedFromMergeQueueEvent", { reason: "manual" }) && {},
    mergePullRequest({ input }) {
      const pullRequest = mergeable(input);
      if (hub.hasMergeQueue) refuse("UNPROCESSABLE", "Changes must be made through the merge queue");
      pullRequest.merge(hub.viewer);
      return { pullRequest };
    },
  });
  hub.routes.push([
    "GET",
    /\/collaborators\/([^/]+)\/permission$/,
    ([, login]) =>
      hub.repository.viewerPermission === "READ"
        ? [403, { message: "Must have push access to view collaborator permission." }]
        : [200, { permission: WRITERS.includes(login) ? "write" : "read" }],
  ]);
}

/** A project that goes by pull request, and its GitHub. */
export async function pullsRig({ settings = 'pr = "task"', ...more } = {}) {
  const p = project({ settings: `pr_poll_seconds = 0.2\n${settings}`, ...more });
  const hub = await github(p, issues, pulls);
  const waits = (id, words) => p.when(id, ({ needs }) => words.test(needs?.text));
  return { p, hub, waits, reach: (what, holds) => until(what, holds, hub.explain) };
}
