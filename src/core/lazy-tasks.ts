import type { PlanState, State, TaskState } from "./state.ts";

/** By plan whose tasks have yet to be loaded: the ids of those that are not in its `order`. */
const shelved = new WeakMap<object, string[]>();

/** Gives a plan with nothing under way a `tasks` that is loaded when it is first read. */
export function shelve(plan: Omit<PlanState, "tasks">, unlisted: string[], load: () => PlanState["tasks"]): PlanState {
  shelved.set(plan, unlisted);
  return Object.defineProperty(plan, "tasks", {
    enumerable: true,
    configurable: true,
    get() {
      const value = load();
      Object.defineProperty(plan, "tasks", { value, writable: true });
      shelved.delete(plan);
      return value;
    },
  }) as PlanState;
}

export const isShelved = (plan: PlanState): boolean => shelved.has(plan);

/** The ids of the tasks that have left the backlog. */
export function unlistedIn(plan: PlanState): string[] {
  const known = shelved.get(plan);
  if (known) return known;
  const listed = new Set(plan.order);
  return [...plan.tasks.keys()].filter((id) => !listed.has(id));
}

/** Of every plan, and no inquiry. Like `hasTask`, it loads none. */
export const tasksUnderWay = ({ plans }: Pick<State, "plans">): TaskState[] =>
  [...plans.values()].flatMap((plan) =>
    isShelved(plan) ? [] : [...plan.tasks.values()].filter(({ execution, spec }) => execution && !spec.inquiry),
  );

export const hasTask = (plan: PlanState, id: string): boolean =>
  isShelved(plan) ? plan.order.includes(id) || unlistedIn(plan).includes(id) : plan.tasks.has(id);
