import type { Event, Sha } from "./events.ts";
import type { PipelineNode } from "./pipeline.ts";
import { unplanned } from "./planning.ts";
import type { Execution, PlanState, TaskState } from "./state.ts";
import { itemsToDo, type TaskSpec, wordingOf } from "./task.ts";

const NOT_RUN = {
  attempts: 0,
  startedAtMs: null,
  endedAtMs: null,
  reason: null,
  report: null,
  landing: null,
  mergedAs: null,
};

export const newTask = ({ plan, generation }: Pick<PlanState, "plan" | "generation">, spec: TaskSpec): TaskState => ({
  plan,
  generation,
  task: spec.id,
  spec,
  resting: "pending",
  seen: null,
  ticks: null,
  leftOut: null,
  assignment: null,
  edited: false,
  formerSpec: null,
  slug: null,
  execution: null,
  rewind: null,
  lead: null,
  costUsd: null,
  unpriced: false,
  messages: new Map(),
  tokens: { input: 0, output: 0 },
  spending: [],
  assignee: null,
  worker: null,
  checks: [],
  logs: [],
  phases: [],
  concerns: [],
  steers: [],
  commits: [],
  proposal: null,
  pull: null,
  unreviewed: [],
  handledRequests: new Set(),
  verdicts: [],
  sentBack: null,
  needySinceMs: null,
  ...unplanned(),
  ...NOT_RUN,
});

const newExecution = (pipeline: PipelineNode): Execution => ({
  pipeline,
  byPerson: false,
  costUsd: 0,
  setbacks: 0,
  charged: new Set(),
  branch: null,
  ownFiles: [],
  steps: new Map(),
  borrowers: new Map(),
  reviews: new Map(),
  comments: [],
  needs: new Map(),
  proofs: new Map(),
  refused: null,
});

export function evolveTask(task: TaskState, event: Event): void {
  const handledRequests = "decision" in event ? event.decision.message : event.type === "status_set" && event.message;
  if (handledRequests) task.handledRequests.add(handledRequests);
  switch (event.type) {
    case "task_defined":
      if (task.slug && wordingOf(event.spec) !== wordingOf(task.spec)) task.formerSpec ??= task.spec;
      task.spec = event.spec;
      break;
    case "status_seen":
      task.seen = event.status;
      task.ticks = event.ticks ?? null;
      break;
    case "task_edited":
      task.edited = event.edited;
      break;
    case "status_set":
      if (task.execution) task.endedAtMs = event.atMs;
      task.resting = event.status;
      task.execution = null;
      task.reason = event.reason ?? null;
      task.assignment = null;
      task.rewind = null;
      task.edited = false;
      break;
    case "task_started": {
      const { pipeline, byPerson, branch = null, ownFiles = [] } = event;
      const kept = task.rewind?.kept ?? [];
      const { landing, report } = task;
      // What a person has said holds until the task lands.
      task.messages = new Map([...task.messages].filter(([, { kind }]) => kind === "steer" && !task.landing));
      Object.assign(task, NOT_RUN, { rewind: null, formerSpec: null });
      if (kept.length > 0) task.report = report;
      if (kept.some(({ kind, result }) => kind === "land" && result.outcome === "ok")) task.landing = landing;
      task.slug = event.slug;
      task.assignment = {
        wording: wordingOf(task.spec),
        ...(task.spec.items && { items: itemsToDo(task.spec).map(({ id }) => id) }),
      };
      task.edited = false;
      task.startedAtMs = event.atMs;
      task.execution = {
        ...newExecution(pipeline),
        byPerson,
        branch,
        ownFiles,
        steps: new Map(kept.map(({ key, kind, result }) => [key, { kind, notes: new Map(), result }])),
      };
      break;
    }
    case "inquiry_opened":
      Object.assign(task, { slug: task.task, startedAtMs: event.atMs, endedAtMs: null });
      task.execution = newExecution({ type: "sequence", nodes: [] });
      break;
    case "inquiry_closed":
      Object.assign(task, { execution: null, resting: "done", endedAtMs: event.atMs });
      break;
    case "task_ended":
      task.resting = event.status;
      task.execution = null;
      task.reason = event.reason;
      task.endedAtMs = event.atMs;
      break;
    case "task_named":
      task.slug = event.slug;
      break;
    case "task_rewound":
      task.rewind = event.rewind;
      break;
    case "task_assigned":
      task.assignee = event.agent;
      break;
    case "landing_proposed":
      task.proposal = { ...event.landing, seq: event.seq };
      break;
    case "task_landed": {
      const { landing, seq } = event;
      const { commit } = landing;
      Object.assign(task, { landing, assignee: null, sentBack: null, proposal: null });
      if (landing.reverts) task.unreviewed = [];
      if (!commit || task.commits.some((known) => known.commit === commit)) break;
      const { attempts, concerns } = task;
      task.commits.push({ ...landing, commit, seq, attempts, concerns, kept: landing.approval !== undefined });
      if (landing.reviewDue) task.unreviewed = [...task.unreviewed, commit];
      break;
    }
    case "landing_reviewed": {
      const { decision, commits, undo } = event;
      const isKept = decision.verdict === "approved";
      task.verdicts.push(decision);
      task.sentBack = isKept ? null : { ...decision, ...(undo && { undo }) };
      if (isKept) task.unreviewed = [];
      for (const landed of task.commits) landed.kept ||= isKept && commits.includes(landed.commit);
      break;
    }
    case "landing_undone":
      Object.assign(task, { landing: null, mergedAs: null, commits: [], unreviewed: [], sentBack: null });
      break;
    case "concerns_found":
      task.concerns = event.concerns;
      break;
  }
  if (task.execution) evolveExecution(task.execution, event);
}

function evolveExecution(execution: Execution, event: Event): void {
  const { steps, needs } = execution;
  switch (event.type) {
    case "step_started":
      steps.set(event.key, { kind: event.kind, notes: new Map(), result: null });
      break;
    case "step_noted":
      steps.get(event.key)?.notes.set(event.name, event.value);
      break;
    case "step_ended": {
      const step = steps.get(event.key);
      if (step) steps.set(event.key, { kind: step.kind, notes: new Map(), result: event.result });
      withdrawReviews(execution, event.key);
      if (needs.get(event.key)?.watched) needs.delete(event.key);
      break;
    }
    case "need_raised":
      needs.delete(event.source);
      needs.set(event.source, event.need);
      break;
    case "need_cleared":
      needs.delete(event.source);
      break;
    case "usage_reported":
      execution.costUsd += event.usage.costUsd ?? 0;
      break;
    case "turn_closed":
      execution.setbacks = 0;
      break;
    case "turn_opened":
      execution.borrowers.set(event.conversation, event.step);
      break;
    case "review_asked": {
      const { step, commit, tree, question = false, pull, atMs } = event;
      withdrawReviews(execution, step);
      const comment = execution.comments.shift();
      execution.reviews.set(event.review, {
        step,
        commit,
        tree,
        question,
        ...(pull && { pull }),
        decision: comment ? { ...comment, atMs } : null,
      });
      break;
    }
    case "review_decided": {
      const review = execution.reviews.get(event.review ?? "");
      if (review) review.decision = { ...event.decision, atMs: event.atMs };
      else execution.comments.push(event.decision);
      break;
    }
    case "tree_proven":
      if (event.cleanRoom) addProof(execution.proofs, event);
      break;
    case "tool_refused":
      execution.refused ??= event.text;
      break;
  }
}

export function addProof(proofs: Map<Sha, string[]>, { tree, commands }: { tree: Sha; commands: string[] }): void {
  proofs.set(tree, [...new Set([...(proofs.get(tree) ?? []), ...commands])]);
}

/** A step that follows a pull request may move on before a person has decided. */
function withdrawReviews({ reviews }: Execution, step: string): void {
  for (const [name, review] of reviews) if (review.step === step && !review.decision) reviews.delete(name);
}
