import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, parse, relative, resolve } from "node:path";
import { likeliestBacklogs, otherBacklogs, ownBacklogs } from "../backlog/discover.ts";
import { asTyped } from "../config/places.ts";
import { UserError } from "../core/errors.ts";
import { QUICK_JOBS } from "../core/names.ts";
import { nearest } from "../core/nearest.ts";
import { choosePlan } from "../core/select.ts";
import type { State } from "../core/state.ts";
import { listed } from "../core/text.ts";
import { orMissing } from "../system/disk.ts";

export type Options = Record<string, unknown>;

/** The backlog's path from the root: the one named, `tasks.json`, the one in `.planning/`, the latest, or the only one. */
export function findBacklog(root: string, named: string | undefined, state: State): string {
  const fromRoot = (path: string) => {
    const folder = dirname(resolve(path));
    return relative(root, join(orMissing(() => realpathSync(folder)) ?? folder, basename(path)));
  };
  if (named !== undefined) {
    const meant = existsSync(named) ? undefined : backlogMeant(named, root, state);
    if (meant) throw new UserError(`${named}: there is no such file. Did you mean ${meant}?`);
    // Backlog.md's own folder holds that of its tasks.
    return fromRoot(
      existsSync(join(named, "config.yml")) && existsSync(join(named, "tasks")) ? join(named, "tasks") : resolve(named),
    );
  }
  const usual = ["tasks.json", join(root, "tasks.json")].find((path) => existsSync(path));
  if (usual) return fromRoot(usual);
  const own = ownBacklogs(root);
  const known = own.length === 1 ? own[0] : latestBacklog(state);
  const planned = known || own.length > 0 ? own : likeliestBacklogs(root);
  const path = known ?? (planned.length === 1 ? planned[0] : undefined);
  if (path) return path;
  if (planned.length > 1) throw new UserError(`There are several backlogs here. Name one: ${planned.join(", ")}.`);
  const plans = otherBacklogs(root);
  if (plans.length > 0)
    throw new UserError(`No backlog was named. To run a plan that is here, name it: ${listed(plans)}.`);
  throw new UserError(`No backlog was named, and ${NO_BACKLOG}`);
}

/** The latest plan's file. */
export function latestBacklog(state: State): string | undefined {
  const path = choosePlan(state, undefined)?.path;
  return path === QUICK_JOBS ? undefined : path;
}

export const NO_BACKLOG =
  "there is no tasks.json, .planning/*tasks*.json, TODO.md or other tool's backlog in its usual place. Make one with whilly init, or name one: whilly run FILE";

/** Those in the usual places, then any other that has run here and still exists. */
export function knownBacklogs(root: string, state: State): string[] {
  const ran = [...state.plans.values()].map(({ path }) => path).filter((path) => existsSync(resolve(root, path)));
  return [...new Set([...ownBacklogs(root), ...ran, ...otherBacklogs(root)])];
}

/** The known backlog that this is probably a slip for, with or without its folder and extension, as it is typed. */
export function backlogMeant(word: string, root: string, state: State): string | undefined {
  const paths = knownBacklogs(root, state);
  for (const spell of [(path: string) => path, basename, (path: string) => parse(path).name]) {
    const spellings = paths.map((path) => spell(relative(process.cwd(), resolve(root, path))));
    const near = nearest(word, spellings);
    const path = near === undefined ? undefined : paths[spellings.indexOf(near)];
    if (path) return asTyped(root, path);
  }
  return undefined;
}
