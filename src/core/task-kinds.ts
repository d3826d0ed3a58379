import type { TaskSpec } from "./task.ts";

interface Traits {
  /** Its pipeline, where that is not the plan's. */
  recipe: string | null;
  /** A person is at its pane and waits for it. So it needs no slot, and only what stops every agent holds it. */
  attended: boolean;
  /** whilly has added it to a plan, to get the landed work to the base. */
  isSystem: boolean;
  /** It goes by pull request where the plan does. */
  byPull: boolean;
}

const TASK_KINDS = {
  backlog: { recipe: null, attended: false, isSystem: false, byPull: true },
  quick: { recipe: "recipe:quick", attended: true, isSystem: false, byPull: false },
  plan_pull: { recipe: "recipe:pull-request", attended: false, isSystem: true, byPull: true },
  reconcile: { recipe: "recipe:reconcile", attended: false, isSystem: true, byPull: true },
  /** A question outside any backlog. A command drives it, and the scheduler never sees it. */
  question: { recipe: null, attended: false, isSystem: false, byPull: false },
} satisfies Record<string, Traits>;

type TaskKind = keyof typeof TASK_KINDS;

/** The journal marks each kind by a field that holds its value. */
export function kindOf({ quick, carrier, reconciles, inquiry }: TaskSpec): TaskKind {
  if (quick) return "quick";
  if (carrier) return "plan_pull";
  if (reconciles) return "reconcile";
  return inquiry === undefined ? "backlog" : "question";
}

export const traitsOf = (spec: TaskSpec): Traits => TASK_KINDS[kindOf(spec)];

export const isSystemTask = (spec: TaskSpec): boolean => traitsOf(spec).isSystem;

export const isAttended = ({ spec }: { spec: TaskSpec }): boolean => traitsOf(spec).attended;
