import type { TaskFailure } from "../core/fold/checks.ts";
import { baseKey } from "../core/fold/checks.ts";
import { isCause } from "../core/messages/causes.ts";
import { message } from "../core/messages/index.ts";
import type { Message } from "../core/messages/message.ts";
import { landedBranch } from "../core/names.ts";
import type { PlanState } from "../core/state.ts";
import type { Check } from "../core/task.ts";
import { ISOLATIONS } from "../core/task.ts";
import { shorten } from "../core/text.ts";
import { isAwaited } from "../landing/blame.ts";
import { requiredChecks } from "../landing/checks.ts";
import type { Services } from "../workspaces/services.ts";
import type { Uses } from "./context.ts";

/** Why no task of this plan starts until a person acts: each would fail on a check, as the last ones have. */
export function redBase(
  { services, readyIndexOf }: Uses<"services" | "readyIndexOf">,
  plan: PlanState,
): Message | null {
  const needs = readyIndexOf(plan).underWay.flatMap(({ execution }) => [...(execution?.needs.values() ?? [])]);
  const cause = needs.find((need) => isCause(need) && !need.params?.own);
  if (cause) return message("check_unfixable", { cause: cause as Message });

  const pair = twoInARow(services, plan);
  if (!pair) return null;
  const checks = [...new Set(pair.map(({ check }) => `\`${shorten(services.world.redact(check.name), 80)}\``))];
  const branch = plan.base ?? "HEAD";
  const at = `${plan.ahead ? landedBranch(plan.plan) : branch} at ${pair[1].base.slice(0, 10)}`;
  const base = services.world.folder ? null : { branch, at };
  return message("base_red", { tasks: pair.map(({ task }) => task), checks, base });
}

type Suspect = TaskFailure & { check: Check };

/** Two tasks that have failed, one after the other, on a check that their base fails too. */
function twoInARow(services: Services, plan: PlanState): [Suspect, Suspect] | null {
  const { journal, world, settings, policy } = services.forPlan(plan);
  const { streaks, redOnBase } = journal.state.checks;
  const failures = streaks.get(plan.plan)?.failures ?? [];
  let last: Suspect | null = null;
  for (const [index, failure] of failures.entries()) {
    const { task, command, base, current } = failure;
    const check = requiredChecks(policy(), plan.tasks.get(task)?.spec).find(
      (each) => world.redact(each.command) === command && (each.source !== "task" || isAwaited(plan, each)),
    );
    // A base that no new task would start from says nothing either way.
    if (check && !current) continue;
    // The user's folder is never put back. But a task starts from what the last one left, which has been checked.
    const isRed = ISOLATIONS[settings.isolation].inPlace
      ? failures[index - 1]?.command === command
      : redOnBase.get(baseKey(base, command ?? ""));
    const suspect = check && isRed ? { ...failure, check } : null;
    if (last && suspect) return [last, suspect];
    last = suspect;
  }
  return null;
}
