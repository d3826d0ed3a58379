import { DETECTED, readDetected } from "../../config/layers/detected.ts";
import type { Project } from "../../controller/project.ts";
import { UserError } from "../../core/errors.ts";
import { isInRun, planAt } from "../../core/queries.ts";
import type { PlanState, State } from "../../core/state.ts";
import { isRunning, readState } from "../../journal/reader.ts";
import { onTerminal } from "../output.ts";
import { detectedFor, noteOn, reloaded } from "./detected.ts";

/**
 * The project as these backlogs are to run, with what was detected for them now or at their first run. If one of them
 * is new, a person at the terminal is asked first. Null if they leave.
 */
export async function agreeOn(
  given: Project,
  state: State,
  paths: string[],
  options: { yes?: boolean; detach?: boolean },
): Promise<{ project: Project; state: State } | null> {
  const { root } = given;
  const plans = paths.map((path) => planAt(state, path));
  // A backlog that joins a run takes that run's settings.
  const joins = isRunning(root, state);
  const host = joins ? state.plans.get(state.run?.plans[0] ?? "") : undefined;
  if (host && !given.headless) for (const plan of plans) if (plan) requireItsChecks(state, plan, host);
  const kept = [...plans, host].map((plan) => plan?.flags[DETECTED]).find(Boolean);
  const project = kept ? await reloaded(given, { [DETECTED]: kept }) : given;
  if (plans.every(Boolean)) return { project, state };

  if (options.yes && !joins) {
    const detected = detectedFor(project);
    const accepted = await reloaded(given, { [DETECTED]: detected });
    accepted.warnings.push(...noteOn(detected));
    return { project: accepted, state };
  }
  if (options.yes || options.detach || project.headless || !onTerminal()) return { project, state };

  const { askPerson } = await import("./dialogue.ts");
  const shown = host ? await reloaded(given, { ...host.flags, ...given.flags }) : project;
  const detected = await askPerson(shown, paths, joins);
  if (!detected) return null;
  const now = readState(root);
  // Otherwise they have agreed to other settings than would hold.
  if (isRunning(root, now) !== joins) return agreeOn(given, now, paths, options);
  return { project: joins ? project : await reloaded(given, { [DETECTED]: detected }), state: now };
}

function requireItsChecks(state: State, plan: PlanState, host: PlanState): void {
  const hasDetected = readDetected(plan.flags[DETECTED]).checks.length > 0 && plan.checks.length > 0;
  if (!hasDetected || isInRun(state, plan.plan) || host.checks.length > 0) return;
  throw new UserError(
    `${plan.path} has detected checks, which it would lose by joining the run that is going. Run it once that has ended.`,
  );
}
