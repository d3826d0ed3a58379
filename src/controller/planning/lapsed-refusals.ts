import { type NewEvent, scoped } from "../../core/events.ts";
import { refusalOf } from "../../core/planning.ts";
import { tasksOf } from "../../core/queries.ts";
import type { PlanState } from "../../core/state.ts";
import { lacksOf } from "../../planning/rules.ts";

/** The gate may have been turned off since, or the checks that were lacking set up. */
export const lapsedRefusals = (plan: PlanState, isOff: boolean): NewEvent[] =>
  tasksOf(plan).flatMap((task) => {
    const refusal = refusalOf(task);
    const hasChecks = plan.checks.length > 0;
    const hasLapsed = refusal && (isOff || (refusal.by === "rules" && lacksOf(task.spec, { hasChecks }).length === 0));
    return hasLapsed ? scoped(task, { type: "status_set", status: "pending", reason: "no longer refused" }) : [];
  });
