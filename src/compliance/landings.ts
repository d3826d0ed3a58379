import type { Event, Landing, Sha } from "../core/events.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import type { CheckResult, Concern, Policy } from "../core/task.ts";
import { requiredChecks } from "../landing/checks.ts";

export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

/** A landing, with what was asked of it and known of it at that moment. */
export interface LandingRecord {
  plan: string;
  generation: number;
  task: string;
  title: string;
  seq: number;
  atMs: number;
  landing: Landing;
  /** What its commit has become on later bases, oldest first. */
  copies: Sha[];
  /** False if the journal ends before it says that the branch moved. */
  confirmed: boolean;
  merged: boolean;
  /** The command lines of the required checks. */
  required: string[];
  proofs: EventOf<"tree_proven">[];
  optional: { name: string; result: CheckResult | undefined }[];
  review: Policy["review"];
  approval: { by: string; atMs: number; commit: Sha; seq: number } | null;
  concerns: Concern[];
}

/** Adds each landing in the journal to `all`. */
export class Landings {
  readonly #byCommit = new Map<Sha, LandingRecord>();
  readonly #proofs = new WeakMap<TaskState, EventOf<"tree_proven">[]>();
  readonly #approvals = new WeakMap<TaskState, number>();

  constructor(private readonly all: LandingRecord[]) {}

  hear(event: Event, plan: PlanState, task: TaskState | undefined): void {
    if (event.type === "plan_merged")
      for (const record of this.all)
        record.merged ||=
          record.plan === plan.plan && record.confirmed && (!event.partly || event.tasks.includes(record.task));
    if (event.type === "landed_rebased")
      for (const [from, to] of event.commits) {
        const record = this.#byCommit.get(from);
        if (record) this.#byCommit.set(to, record);
        record?.copies.push(to);
      }
    if (!task) return;
    switch (event.type) {
      case "tree_proven":
        this.#proofs.set(task, [...(this.#proofs.get(task) ?? []), event]);
        break;
      case "review_decided":
        if (event.decision.verdict === "approved") this.#approvals.set(task, event.seq);
        break;
      case "landing_proposed":
      case "task_landed": {
        // A proposal may be confirmed by a later run, under other settings.
        const record = this.#byCommit.get(event.landing.commit ?? "") ?? this.#add(event, plan, task);
        if (event.type === "task_landed") Object.assign(record, { seq: event.seq, confirmed: true });
        break;
      }
      case "landing_reviewed": {
        const { decision, atMs, seq } = event;
        for (const commit of decision.verdict === "approved" ? event.commits : []) {
          const record = this.#byCommit.get(commit);
          if (record) record.approval = { by: decision.by, atMs, commit, seq };
        }
        break;
      }
    }
  }

  #add({ landing, seq, atMs }: EventOf<"task_landed" | "landing_proposed">, plan: PlanState, task: TaskState) {
    const { policy, checks, generation } = plan;
    const record: LandingRecord = {
      ...{
        plan: plan.plan,
        generation,
        task: task.task,
        title: `${landing.reverts ? "Revert: " : ""}${task.spec.title}`,
      },
      ...{ seq, atMs, landing, copies: [], confirmed: false, merged: false, concerns: task.concerns },
      required: requiredChecks({ checks }, landing.reverts ? undefined : task.spec).map(({ command }) => command),
      proofs: this.#proofs.get(task) ?? [],
      optional: optionalResults(policy, task),
      review: (task.spec.review && "land") ?? (landing.reviewDue && "merge") ?? policy?.review ?? null,
      approval: landing.approval ? { ...landing.approval, seq: this.#approvals.get(task) ?? seq } : null,
    };
    this.all.push(record);
    if (landing.commit) this.#byCommit.set(landing.commit, record);
    return record;
  }
}

/** A result's name has been redacted and the policy's has not, so the policy's count only where none ran. */
function optionalResults(policy: Policy | null, task: TaskState): LandingRecord["optional"] {
  const results = task.checks.filter(({ optional, place }) => optional && place === "worktree");
  return results.length > 0
    ? results.map((result) => ({ name: result.name, result }))
    : (policy?.optionalChecks ?? []).map(({ name }) => ({ name, result: undefined }));
}
