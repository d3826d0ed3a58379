import { ownFiles } from "../config/places.ts";
import { lockIsFree, send } from "../controller/client.ts";
import { EXIT } from "../core/errors.ts";
import { checkRepository, requireRoot } from "../git/discover.ts";
import { isLocked } from "../journal/lock.ts";
import { choosePlan, readState } from "../journal/reader.ts";
import { requirePlan } from "./arguments.ts";
import { say, warn } from "./output.ts";

export async function stop(): Promise<void> {
  const root = requireRoot(process.cwd());
  const state = readState(root);
  const busy = isLocked(ownFiles(root).lock);
  if (!busy && state.terminals.size === 0) return say("Nothing is running.");
  await send(root, { type: "stop" }, choosePlan(state, undefined)?.flags ?? {});
  await lockIsFree(root);
  say("Stopped. All work is kept, and whilly resume goes on with it.");
}

export async function merge(options: { plan?: string }): Promise<void> {
  const root = requireRoot(process.cwd());
  const plan = requirePlan(readState(root), options.plan);
  await checkRepository(root);
  const { exitCode, text } = await send(root, { type: "merge", plan: plan.plan }, plan.flags);
  (exitCode === EXIT.ok ? say : warn)(text);
  process.exitCode = exitCode;
}
