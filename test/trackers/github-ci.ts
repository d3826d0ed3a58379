import { connection, forbidden } from "./github.ts";

const BAD = ["FAILURE", "TIMED_OUT", "CANCELLED", "STARTUP_FAILURE", "ACTION_REQUIRED"];

/** Gives a stand-in GitHub its CI, as GraphQL and the REST API of Actions show it. */
export function ci(hub) {
  /**
   * Given a commit, its jobs in the order in which they started: { name, conclusion, log, required, event, run, app }.
   * Those of one `event` and `run` are one run of the workflow. One with no name is a run that has started no job,
   * and one with `app` is no job of Actions.
   */
  hub.ci = (_head) => [];
  /** What the token sees: "all", only what "actions" shows (a fine-grained one), or "none". */
  hub.sight = "all";

  const ids = new Map();
  const idOf = (...parts) => ids.get(parts.join()) ?? ids.set(parts.join(), ids.size + 1).get(parts.join());
  const byId = new Map();
  const progress = (conclusion) => ({ conclusion, status: conclusion ? "COMPLETED" : "IN_PROGRESS" });
  const sum = (jobs) => {
    if (jobs.some(({ conclusion }) => !conclusion)) return null;
    return jobs.find(({ conclusion }) => BAD.includes(conclusion))?.conclusion ?? "SUCCESS";
  };

  function runsOn(head) {
    const runs = new Map();
    for (const [index, given] of hub.ci(head).entries()) {
      const { name, conclusion = null, log = "", required = false, event = "pull_request", run = 1, app } = given;
      const at = (seconds) => new Date(Date.UTC(2030, 0, 1, 0, index, seconds)).toISOString();
      const id = idOf(head, event, run, app);
      const workflowRun = app ? null : { event, url: `https://github.com/runs/${id}`, workflow: { name: "CI" } };
      const suite = runs.get(id) ?? { databaseId: id, createdAt: at(0), workflowRun, jobs: [] };
      const job = { __typename: "CheckRun", databaseId: idOf(head, index, log), name, isRequired: required, log };
      suite.jobs.push({ ...job, ...progress(conclusion), startedAt: at(0), completedAt: at(30), checkSuite: suite });
      runs.set(id, suite);
    }
    for (const suite of runs.values()) {
      Object.assign(suite, progress(sum(suite.jobs)), { jobs: suite.jobs.filter(({ name }) => name) });
      for (const node of [suite, ...suite.jobs]) byId.set(node.databaseId, node);
    }
    return [...runs.values()];
  }

  /** A commit's fields that tell of CI. */
  hub.ciOf = (head) => {
    const suites = runsOn(head);
    const jobs = suites.flatMap((suite) => suite.jobs);
    const shown = (nodes) => (page) => connection(hub.sight === "all" ? nodes : nodes.map(forbidden), page);
    const state = { SUCCESS: "SUCCESS", null: "PENDING" }[sum(jobs)] ?? "FAILURE";
    return { statusCheckRollup: jobs.length > 0 ? { state, contexts: shown(jobs) } : null, checkSuites: shown(suites) };
  };

  const inRest = ({ databaseId: id, status, conclusion }) => ({
    ...{ id, html_url: `https://github.com/runs/${id}` },
    ...{ status: status.toLowerCase(), conclusion: conclusion?.toLowerCase() ?? null },
  });
  const route = (pattern, answer) => [
    "GET",
    pattern,
    ([, key]) => (hub.sight === "none" ? [403, { message: "Resource not accessible" }] : [200, answer(key)]),
  ];
  hub.routes.push(
    route(/\/actions\/runs\?head_sha=(\w+)/, (head) => ({
      workflow_runs: runsOn(head)
        .filter(({ workflowRun }) => workflowRun)
        .map((run) => ({
          ...inRest(run),
          name: "CI",
          workflow_id: 1,
          // Jobs that have ended change only by being run again.
          run_attempt: idOf(...run.jobs.map(({ name, conclusion }) => [name, conclusion])),
          event: run.workflowRun.event,
          created_at: run.createdAt,
        })),
    })),
    route(/\/actions\/runs\/(\d+)\/jobs/, (id) => ({
      jobs: byId.get(Number(id)).jobs.map((job) => ({
        ...inRest(job),
        name: job.name,
        started_at: job.startedAt,
        completed_at: job.completedAt,
      })),
    })),
    route(/\/actions\/jobs\/(\d+)\/logs$/, (id) => byId.get(Number(id)).log),
  );
}
