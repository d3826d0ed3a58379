import * as z from "zod";
import { orIfBadInput, ServiceError } from "../../core/errors.ts";
import type { Sha } from "../../core/events.ts";
import { failuresFirst } from "../../core/excerpt.ts";
import type { PullSnapshot } from "../../core/pull-snapshot.ts";
import { plain } from "../../core/text.ts";
import { parseYaml, yamlValue } from "../../system/yaml.ts";
import { fullName, type Repo } from "./address.ts";
import { allPages, type Gh } from "./gh.ts";
import type { RawCheck, RawSuite } from "./pull-shapes.ts";

const PER_PAGE = 100;

const SIGNS_OF_CI = `query($owner: String!, $name: String!, $base: String!, $folder: String!) {
  repository(owner: $owner, name: $name) {
    object(expression: $folder) { ... on Tree { entries { name object { ... on Blob { text } } } } }
    pullRequests(baseRefName: $base, states: MERGED, last: 3) {
      nodes { commits(last: 1) { nodes { commit { statusCheckRollup { state } } } } }
    }
  }
}`;

const nodes = <T>(node: z.ZodType<T>) => z.object({ nodes: z.array(node) });
const signsOfCi = z.object({
  repository: z.object({
    object: z
      .object({
        entries: z.array(z.object({ name: z.string(), object: z.object({ text: z.string().nullish() }).nullable() })),
      })
      .nullable(),
    pullRequests: nodes(
      z.object({ commits: nodes(z.object({ commit: z.object({ statusCheckRollup: z.unknown() }) })) }),
    ),
  }),
});

const word = z.string().transform((text) => text.toUpperCase());
const progress = { id: z.number(), status: word, conclusion: word.nullable() };
const run = z.object({
  ...progress,
  ...{ name: z.string().nullish(), event: z.string(), workflow_id: z.number(), run_attempt: z.number().optional() },
  ...{ html_url: z.string(), created_at: z.string() },
});
const job = z.object({
  ...progress,
  ...{ name: z.string(), html_url: z.string().nullable() },
  ...{ started_at: z.string().nullable(), completed_at: z.string().nullable() },
});
type ActionsJob = z.output<typeof job>;

/** GitHub Actions, of one repository. */
export class Actions {
  /** The jobs of each attempt that has ended, which change no more. */
  readonly #ended = new Map<string, ActionsJob[]>();

  constructor(
    private readonly gh: Gh,
    private readonly repo: Repo,
  ) {}

  /** A fine-grained token cannot see check runs, but can see the same as jobs. Null without that access. */
  async runsOn(commit: Sha): Promise<{ suites: RawSuite[]; checks: RawCheck[] } | null> {
    const [suites, checks]: [RawSuite[], RawCheck[]] = [[], []];
    try {
      for (const each of await this.#list(`runs?head_sha=${commit}&`, "workflow_runs", run)) {
        const { id, status, conclusion, event, html_url: url, created_at: createdAt } = each;
        const workflowRun = { event, url, workflow: { databaseId: each.workflow_id, name: each.name ?? "" } };
        const suite = { databaseId: id, status, conclusion, createdAt, workflowRun };
        suites.push(suite);
        checks.push(...(await this.#jobsOf(each)).map((it) => checkOf(it, suite)));
      }
    } catch (error) {
      if (!(error instanceof ServiceError) || error.kind === "outage") throw error;
      return null;
    }
    return { suites, checks };
  }

  /** The end of a job's log, up to its last error. What follows that is the runner tidying up. */
  async logOf(id: number): Promise<string> {
    const log = plain(await this.gh.text(`repos/${fullName(this.repo)}/actions/jobs/${id}/logs`));
    const lines = log.replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm, "");
    const end = lines.indexOf("\n", lines.lastIndexOf("##[error]") >>> 0);
    return failuresFirst(end < 0 ? lines : lines.slice(0, end)).text;
  }

  /** What the workflows at its head, and the last merged pull requests, show that this one's CI lacks; null if nothing. */
  async missingFrom({ head, checks, isPushedAsDraft }: PullSnapshot, base: string): Promise<string | null> {
    const { owner, name } = this.repo;
    const asked = { owner, name, base, folder: `${head}:.github/workflows` };
    const { object, pullRequests } = (await this.gh.query(SIGNS_OF_CI, asked, signsOfCi)).repository;
    const texts = (object?.entries ?? []).flatMap((file) => (/\.ya?ml$/.test(file.name) && file.object?.text) || []);
    const hadChecks = pullRequests.nodes.some(({ commits }) => commits.nodes[0]?.commit.statusCheckRollup);
    const lacksRuns = checks.every(({ job }) => job === null) && texts.some((text) => runsOnEveryPull(text, base));
    if (lacksRuns || (checks.length === 0 && hadChecks)) return "the repository's CI has not reported on it";
    const isHeldBack =
      isPushedAsDraft && checks.some(({ state }) => state === "skipped") && texts.some(skipsDraftsForGood);
    return isHeldBack ? "a workflow skips drafts, and does not run on ready_for_review" : null;
  }

  async #jobsOf({ id, run_attempt, status }: z.output<typeof run>): Promise<ActionsJob[]> {
    const key = `${id} ${run_attempt}`;
    const jobs = this.#ended.get(key) ?? (await this.#list(`runs/${id}/jobs?`, "jobs", job));
    if (status === "COMPLETED") this.#ended.set(key, jobs);
    return jobs;
  }

  #list<T>(path: string, key: string, item: z.ZodType<T>): Promise<T[]> {
    return allPages(async (cursor) => {
      const page = Number(cursor ?? 1);
      const address = `repos/${fullName(this.repo)}/actions/${path}per_page=${PER_PAGE}&page=${page}`;
      const items = (await this.gh.rest("GET", address, z.object({ [key]: z.array(item) })))[key] ?? [];
      return { nodes: items, pageInfo: { hasNextPage: items.length === PER_PAGE, endCursor: String(page + 1) } };
    });
  }
}

const checkOf = ({ id, name, status, conclusion, ...rest }: ActionsJob, checkSuite: RawSuite): RawCheck => ({
  ...{ __typename: "CheckRun", databaseId: id, name, status, conclusion, checkSuite },
  ...{ detailsUrl: rest.html_url, startedAt: rest.started_at, completedAt: rest.completed_at },
  ...{ title: null, summary: null, isRequired: false },
});

const filters = z.record(z.string(), z.unknown()).nullable().catch(null);
const workflow = z.object({ on: z.union([z.string(), z.array(z.string()), z.record(z.string(), filters)]) });

/** One that goes by paths, labels or patterns may rightly stay away. */
function runsOnEveryPull(text: string, base: string): boolean {
  const { on = [] } = workflow.safeParse(orIfBadInput(() => yamlValue(parseYaml(text, ""), ""), null)).data ?? {};
  const isPlain = typeof on === "string" || Array.isArray(on);
  const triggers = isPlain ? [on].flat().map((event) => [event, null] as const) : Object.entries(on);
  const lets = ([filter, values]: [string, unknown]) =>
    [values].flat().includes({ branches: base, types: "synchronize" }[filter]);
  return triggers.some(([event, only]) => {
    const limits = Object.entries(only ?? {});
    return event === "push" ? limits.length === 0 : event === "pull_request" && limits.every(lets);
  });
}

const skipsDraftsForGood = (text: string): boolean =>
  text.includes("pull_request.draft") && !text.includes("ready_for_review");
