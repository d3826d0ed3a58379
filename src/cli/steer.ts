import { ownFiles } from "../config/places.ts";
import { EXIT, UserError } from "../core/errors.ts";
import { choosePlan, requirePlan, requireTask } from "../core/select.ts";
import { checkRepository } from "../git/discover.ts";
import { isLocked } from "../journal/lock.ts";
import { isRunning } from "../journal/reader.ts";
import type { PlanOption } from "../project/arguments.ts";
import { lockIsFree, send } from "../runtime/client.ts";
import { say } from "../terminal/output.ts";
import { aboutUndelivered, trackersHaveAnswered } from "../trackers/undelivered-text.ts";
import { planFlag } from "../views/view.ts";
import { lastFooting } from "../workspaces/isolation.ts";
import { ask, leaveText, sayHowToGoOn, whoAmI } from "./ask.ts";
import { here } from "./here.ts";
import { textOf } from "./input.ts";

export async function stop(): Promise<void> {
  const { root, state } = here();
  // A run with no end may be between a crash and its restart, which this prevents.
  const crashed = state.run !== null && state.holder !== null;
  if (!isLocked(ownFiles(root).lock) && !crashed && state.terminals.size === 0) return say("Nothing is running.");
  await send(root, { type: "stop" }, choosePlan(state, undefined)?.flags ?? {});
  await lockIsFree(root);
  say("Stopped. All work is kept, and whilly resume goes on with it.");
}

export async function pause(): Promise<void> {
  const at = here();
  if (!isRunning(at.root, at.state)) throw new UserError("No run is going, so there is nothing to pause.");
  await ask(at, { type: "pause" });
}

export async function parallel(n: string): Promise<void> {
  if (!/^[1-9]\d{0,5}$/.test(n.trim())) throw new UserError(`"${n}" should be a whole number, 1 or more.`);
  const at = here();
  if (!isRunning(at.root, at.state))
    throw new UserError(`No run is going. Start it with: whilly resume --max-parallel ${n}`);
  await ask(at, { type: "parallel", max: Number(n) });
}

export async function merge(options: PlanOption & { through?: string; byAgent?: boolean }): Promise<void> {
  const at = here();
  const { through, byAgent } = options;
  const { plan } =
    through === undefined ? requirePlan(at.state, options.plan) : requireTask(at.state, through, options.plan);
  if (!lastFooting(at.state).isPrivate) await checkRepository(at.root);
  const { exitCode } = await ask(at, { type: "merge", plan, through, byAgent });
  await trackersHaveAnswered(at.root);
  for (const line of aboutUndelivered(at.root)) say(line);
  if (!byAgent || exitCode !== EXIT.waiting) return;
  sayHowToGoOn(at, plan);
  say(`Once it has landed: whilly merge${planFlag(at.state, plan)}`);
}

export async function onTask(
  type: "cancel" | "rerun" | "takeover" | "check",
  id: string,
  options: PlanOption & { from?: string; note?: string },
): Promise<void> {
  const at = here();
  const { plan, task } = requireTask(at.state, id, options.plan);
  const text = options.note?.trim() && (await textOf([options.note], "note"));
  const note = text ? { by: await whoAmI(at.root), message: leaveText(at.root, text) } : undefined;
  const { exitCode } = await ask(
    at,
    type === "rerun" ? { type, plan, task, from: options.from, note } : { type, plan, task },
  );
  if (exitCode === EXIT.ok && (type === "rerun" || type === "takeover")) sayHowToGoOn(at, plan);
}

export async function revert(
  id: string,
  { byAgent = false, ...options }: PlanOption & { byAgent?: boolean },
): Promise<void> {
  const at = here();
  const { plan, task } = requireTask(at.state, id, options.plan);
  const { exitCode } = await ask(at, { type: "revert", plan, task, by: await whoAmI(at.root), byAgent });
  if (exitCode === EXIT.ok && byAgent) sayHowToGoOn(at, plan);
}
