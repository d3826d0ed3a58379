import { RESUMED } from "../config/layers/bound.ts";
import { assertDefined } from "../core/errors.ts";
import { scoped } from "../core/events.ts";
import { landedBranch, planName, QUICK_JOBS, shortHash } from "../core/names.ts";
import { planAt } from "../core/queries.ts";
import type { PlanState, State } from "../core/state.ts";
import type { Git } from "../ports/git.ts";
import type { Uses } from "./context.ts";
import { planFor } from "./plan-choice.ts";
import { lapsedRefusals } from "./planning/lapsed-refusals.ts";
import { type ReadingSettings, readingFor } from "./preview.ts";

/** Makes this backlog a plan with the present settings, and unless it is set `aside` the latest. */
export async function openPlan(
  {
    journal,
    world,
    places,
    settings,
    planSettings,
    settingsByPlan,
  }: Uses<"journal" | "world" | "places" | "settings" | "planSettings" | "settingsByPlan">,
  path: string,
  flags: Record<string, unknown>,
  {
    reading = settings,
    aside = false,
    wanted = flags[RESUMED],
  }: { reading?: ReadingSettings; aside?: boolean; wanted?: unknown } = {},
): Promise<PlanState> {
  const { plans } = journal.state;
  const own = await planSettings(flags);
  const { pr, ...local } = own.policy();
  // A person lands a quick job, here.
  const policy = pr && path !== QUICK_JOBS ? { ...local, pr } : local;
  const known = await planFor(world.git, places.root, journal.state, path, wanted);
  const { name, ranBefore } = known
    ? { name: known.plan, ranBefore: false }
    : await claimName(world.git, places.root, journal.state, path);
  const scope = known ?? { plan: name, generation: 1, task: null };
  settingsByPlan.set(name, own);
  const terms = { flags, checks: policy.checks, policy, reading: readingFor(reading, known) };
  journal.append(
    scoped(scope, { type: "plan_opened", path, ...terms, ...(aside && { aside }), ...(ranBefore && { ranBefore }) }),
  );
  const plan = assertDefined(plans.get(scope.plan));
  journal.append(lapsedRefusals(plan, settings.gate === "off" && !own.settings.pipeline));
  return plan;
}

/** A backlog's second plan is named for its branch too. */
async function claimName(
  git: Git,
  root: string,
  state: State,
  path: string,
): Promise<{ name: string; ranBefore: boolean }> {
  const isSecond = planAt(state, path) !== undefined;
  const branch = isSecond ? (await git.currentBranch())?.replace(/[/.]/g, "-") : null;
  const usual = planName(branch ? path.replace(/(\.[^./]+)?$/, `-${branch}$1`) : path, state.plans.keys());
  const ranBefore = (await git.hasClaimed(usual)) || (await git.tip(landedBranch(usual))) !== null;
  if (await git.claim(usual)) return { name: usual, ranBefore };
  const name = `${usual}-${shortHash(root)}`;
  return { name, ranBefore: (await git.tip(landedBranch(name))) !== null };
}
