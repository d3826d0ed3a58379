import * as z from "zod";
import { ServiceError, UserError } from "../../core/errors.ts";
import { didYouMean } from "../../core/nearest.ts";
import { listed } from "../../core/text.ts";
import type { ImportedTask } from "../../ports/tracker.ts";
import { secretDoubt, wordingOf } from "../issue-text.ts";
import { fullName, issueAt, type Repo, sameRepo } from "./address.ts";
import { allPages, type Gh, PAGE, pageOf } from "./gh.ts";

export const ISSUE_FIELDS = "id number title body url closed labels(first: 100) { nodes { name } }";

export const issueShape = z.object({
  ...{ id: z.string(), number: z.int(), title: z.string(), body: z.string(), url: z.string(), closed: z.boolean() },
  labels: z
    .object({ nodes: z.array(z.object({ name: z.string() }).nullable()) })
    .nullable()
    .transform((labels) => labels?.nodes.flatMap((label) => label?.name.toLowerCase() ?? []) ?? []),
});
export type Issue = z.output<typeof issueShape>;

const IN_REPO = "repository(owner: $owner, name: $name)";
const OPEN_ISSUES = `query($owner: String!, $name: String!, $filter: IssueFilters!, $after: String) { ${IN_REPO} {
  issues(first: 100, after: $after, filterBy: $filter, orderBy: { field: CREATED_AT, direction: ASC }) {
    nodes { ${ISSUE_FIELDS} } ${PAGE}
  }
} }`;
const ONE = `query($owner: String!, $name: String!, $number: Int!) { ${IN_REPO} { issue(number: $number) { ${ISSUE_FIELDS} } } }`;
const MILESTONES = `query($owner: String!, $name: String!, $after: String) { ${IN_REPO} {
  milestones(first: 100, after: $after) { nodes { number title } ${PAGE} }
} }`;

/** For a pull request too. */
export const ADD_COMMENT = `mutation($id: ID!, $body: String!) {
  addComment(input: { subjectId: $id, body: $body }) { clientMutationId }
}`;

const listedIssues = z.object({ repository: z.object({ issues: pageOf(issueShape) }) });
const oneIssue = z.object({ repository: z.object({ issue: issueShape }) });
const milestones = z.object({
  repository: z.object({ milestones: pageOf(z.object({ number: z.int(), title: z.string() })) }),
});

export interface IssueQuery {
  /** An issue must have them all. */
  labels: string[];
  /** Its title or its number. */
  milestone?: string | undefined;
  limit?: number | undefined;
}

/** The oldest first. */
export async function openIssues(
  gh: Gh,
  repo: Repo,
  { labels, milestone, limit = Infinity }: IssueQuery,
): Promise<Issue[]> {
  const { owner, name } = repo;
  // GitHub takes several labels to mean any of them.
  const filter = {
    states: ["OPEN"],
    ...(labels.length > 0 && { labels: labels.slice(0, 1) }),
    ...(milestone !== undefined && { milestoneNumber: String(await milestoneNumber(gh, repo, milestone)) }),
  };
  const wanted = (issues: Issue[]) => issues.filter((it) => hasLabels(it, labels));
  const page = async (after: string | null) =>
    (await gh.query(OPEN_ISSUES, { owner, name, filter, after }, listedIssues)).repository.issues;
  return wanted(await allPages(page, (issues) => wanted(issues).length >= limit)).slice(0, limit);
}

export const issueNumbered = async (gh: Gh, { owner, name }: Repo, number: number): Promise<Issue> =>
  (await gh.query(ONE, { owner, name, number }, oneIssue)).repository.issue;

export const hasLabels = (issue: Issue, labels: string[]): boolean =>
  labels.every((label) => issue.labels.includes(label.toLowerCase()));

export function isIn(repo: Repo, { url }: Issue): boolean {
  const at = issueAt(url);
  return at !== null && sameRepo(at.repo, repo);
}

/** GitHub makes a label that the repository lacks. */
export const addLabels = (gh: Gh, repo: Repo, { number }: Pick<Issue, "number">, labels: string[]): Promise<unknown> =>
  gh.rest("POST", `repos/${fullName(repo)}/issues/${number}/labels`, z.unknown(), { labels });

async function milestoneNumber(gh: Gh, repo: Repo, named: string): Promise<number> {
  const { owner, name } = repo;
  const all = await allPages(
    async (after) => (await gh.query(MILESTONES, { owner, name, after }, milestones)).repository.milestones,
  );
  const found =
    all.find(({ title }) => title.toLowerCase() === named.toLowerCase()) ??
    all.find(({ number }) => `${number}` === named);
  if (found) return found.number;
  const titles = all.map(({ title }) => title);
  const hint = didYouMean(named, titles) || ` It has: ${listed(titles) || "none"}.`;
  throw new UserError(`${fullName(repo)} has no milestone "${named}".${hint}`);
}

interface Mapping {
  /** Python Whilly's `--from-github`: ids hold the title's first words, and with no such heading any bullet is a criterion. */
  wordy?: boolean;
  /** An issue that depends on an open one which is not among them is left for later. */
  holdsBack: boolean;
}

export async function tasksFor(gh: Gh, repo: Repo, issues: Issue[], { wordy, holdsBack }: Mapping) {
  const ids = new Map(issues.map((issue) => [issue.number, idOf(issue, wordy)]));
  const outside = new Map<number, boolean>();
  const isOpen = async (number: number) => {
    const gone = (error: unknown) =>
      error instanceof ServiceError && error.kind === "missing" ? null : Promise.reject(error);
    if (!outside.has(number))
      outside.set(number, (await issueNumbered(gh, repo, number).catch(gone))?.closed === false);
    return outside.get(number);
  };
  const doubts: string[] = [];
  const tasks = new Map<string, ImportedTask>();
  const waits = new Map<string, string>();
  for (const issue of issues) {
    const { depends, bullets, heldSecret, ...wording } = wordingOf(issue.title, issue.body);
    const id = idOf(issue, wordy);
    const dependencies: string[] = [];
    for (const word of depends.slice(0, MAX_DEPENDENCIES)) {
      const number = numberIn(word, repo);
      if (number && !ids.has(number) && !(await isOpen(number))) continue;
      if (number && !ids.has(number) && holdsBack) waits.set(id, `#${number}, which is open and not among these`);
      dependencies.push(number ? (ids.get(number) ?? `GH-${number}`) : word);
    }
    if (heldSecret) doubts.push(secretDoubt(`#${issue.number}`));
    tasks.set(id, {
      ...{ id, phase: "GH-Issues", category: "github-issue", priority: priorityOf(issue), ...wording, dependencies },
      ...(wordy && wording.acceptance_criteria.length === 0 && { acceptance_criteria: bullets }),
      ...{ prd_requirement: issue.url, github_issue: issue.number, github_url: issue.url },
    });
  }
  // A Map's iterator also visits what is added meanwhile.
  for (const [id, what] of waits) {
    tasks.delete(id);
    doubts.push(`${id} is left for later: it depends on ${what}.`);
    for (const other of tasks.values())
      if (other.dependencies.includes(id) && !waits.has(other.id)) waits.set(other.id, id);
  }
  return { tasks: [...tasks.values()], doubts };
}

const MAX_DEPENDENCIES = 50;

function idOf({ number, title }: Issue, wordy = false): string {
  const words = (title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).slice(0, 3);
  return wordy ? [...["gh", number, ...words].join("-")].slice(0, 50).join("").replace(/-$/, "") : `GH-${number}`;
}

const priorityOf = ({ labels }: Issue): string =>
  ["critical", "high", "medium", "low"].find((word) =>
    labels.some((label) => label.replace(/\s/g, "") === `priority:${word}`),
  ) ?? "medium";

/** From `#12`, `12`, `GH-12` or a URL in this repository. */
function numberIn(word: string, repo: Repo): number | undefined {
  const at = issueAt(word);
  return at && sameRepo(at.repo, repo) ? at.number : Number(/^(?:#|GH-)?(\d{1,9})\b/i.exec(word)?.[1]) || undefined;
}
