import { rmdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isInside } from "../../config/places.ts";
import { byHand } from "../../hosts/describe.ts";
import { lastSession } from "../../hosts/find-session.ts";
import { wallMsOf } from "../../system/clock.ts";
import { surveyFolders } from "../../workspaces/orphans.ts";
import type { Uses } from "../context.ts";
import { type CleanVerdict, kept, thing } from "./verdict.ts";

/** The journal does not record the panel or a detached controller, so a fresh file may be one that is starting. */
const LAUNCH_GRACE_MS = 60_000;

/** A workspace is recorded before git makes its folder, and nothing here waits, so none is pulled from under git. */
export function cleanEmptyFolders({ places, journal }: Uses<"places" | "journal">, dryRun: boolean): CleanVerdict[] {
  const recorded = [...journal.state.workspaces.values()].map(({ path }) => path);
  const stale = surveyFolders(places.worktrees)
    .empty.filter((folder) => !recorded.some((path) => isInside(folder, path) || isInside(path, folder)))
    .filter((folder) => dryRun || removeIfEmpty(folder));
  const outermost = stale.filter((folder) => !stale.some((other) => other !== folder && isInside(other, folder)));
  return outermost.map((path) => thing("folder", { path }));
}

function removeIfEmpty(folder: string): boolean {
  try {
    rmdirSync(folder);
    return true;
  } catch {
    return false;
  }
}

/** A start file that was never read holds the caller's environment, so these are worth removing. */
export function cleanLauncherFiles(
  { places, journal, world }: Uses<"places" | "journal" | "world">,
  dryRun: boolean,
): CleanVerdict[] {
  return world.disk.list(places.run).flatMap((name) => {
    const [, id, unrecorded] = /^((controller-|panel-)?\w{8})\.(?:start|exit|live|paste)$/.exec(name) ?? [];
    if (!id || journal.state.terminals.has(id) || id === process.env.WHILLY_TERMINAL) return [];
    const path = join(places.run, name);
    const writtenAtMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Number.POSITIVE_INFINITY;
    if (unrecorded && wallMsOf(world.clock) - writtenAtMs < LAUNCH_GRACE_MS) return [];
    if (!dryRun) world.disk.remove(path);
    return thing("file", { path });
  });
}

export async function cleanSession(
  { places, journal: { state } }: Uses<"places" | "journal">,
  dryRun: boolean,
): Promise<CleanVerdict[]> {
  const running = state.run?.holder === state.holder && !state.run.end;
  const session = running ? null : lastSession(places.root, state);
  const panes = (await session?.panes()) ?? [];
  if (!session || panes.length === 0) return [];
  const what = thing("session", { name: session.name });
  const how = { look: byHand(session, "attach"), remove: byHand(session, "kill-session") };
  if (panes.some(({ terminal }) => state.terminals.has(terminal)))
    return [kept(what, "agents or checks are still running in it", { ...how, remove: "whilly stop" })];
  if (panes.some(({ attached }) => attached)) return [kept(what, "someone is attached to it", how)];
  if (panes.some(({ role }) => role !== "panel")) return [kept(what, "it has panes besides the panel", how)];
  if (!dryRun) await session.closeIfUnused();
  return [what];
}
