import { isDeepStrictEqual } from "node:util";
import { DETECTABLE, DETECTED, type DetectedCommands, isAnyDetected, readDetected } from "../config/layers/detected.ts";
import { SETTINGS_FILE } from "../config/places.ts";
import { denyPatternsOf, policyOf } from "../config/policy.ts";
import { loadSettings, stacks } from "../config/settings.ts";
import { QUICK_JOBS } from "../core/names.ts";
import { planAt } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import { ISOLATIONS } from "../core/task.ts";
import { openGit } from "../git/repository.ts";
import { dangerIn } from "../guard/guard.ts";
import { loadProject, type Project } from "../project/project.ts";
import { isRepository } from "../system/git-folder.ts";
import { detectProject } from "./detect/index.ts";

export const NOTHING_DETECTED: DetectedCommands = { setup: [], checks: [] };

/** The project read again, with these flags over its own. */
export function reloaded({ root, flags, headless }: Project, more: Record<string, unknown>): Promise<Project> {
  const { [DETECTED]: detected, ...rest } = { ...flags, ...more };
  const all = isAnyDetected(readDetected(detected)) ? { ...rest, [DETECTED]: detected } : rest;
  return loadProject(root, all, () => headless);
}

/** What the project's files suggest, where the person has said nothing. An empty list of theirs says "none". */
export function detectedFor({ root, flags: { [DETECTED]: _, ...flags }, profile }: Project): DetectedCommands {
  const { settings, given } = loadSettings(root, flags);
  const found = detectProject(root);
  const offered = (key: (typeof DETECTABLE)[number]) =>
    given.some((one) => one.key === key)
      ? []
      : found[key]
          .filter(({ command }) => !dangerIn(command, denyPatternsOf(settings))?.blocks)
          .map(({ command, file }) => ({ command, file }));
  return { setup: offered("setup"), checks: policyOf(settings, profile()).checks.length > 0 ? [] : offered("checks") };
}

export const noteOn = (detected: DetectedCommands): string[] =>
  DETECTABLE.filter((key) => detected[key].length > 0).map((key) => {
    const commands = detected[key].map(({ command }) => `\`${command}\``).join(", ");
    return `${SETTINGS_FILE} has no ${key}, so this plan uses what was detected: ${commands}.`;
  });

/** Whether `write_back = "commit"` would suit: git tracks these backlogs, and the person has not chosen. */
export async function suitsTicks(root: string, flags: Record<string, unknown>, paths: string[]): Promise<boolean> {
  const { [DETECTED]: _, ...own } = flags;
  const { settings, given } = loadSettings(root, own);
  const isOpen =
    ISOLATIONS[settings.isolation].hasBaseBranch &&
    settings.pr !== "task" &&
    !given.some(({ key }) => key === "write_back");
  if (!isOpen || paths.length === 0 || !isRepository(root)) return false;
  const files = await Promise.all(paths.map((path) => openGit(root).filesUnder("HEAD", path)));
  return files.every((found) => found.length > 0);
}

/** Whether `stack = true` would suit: there are checks to wait for, and the person has not chosen. */
export function suitsStack(
  { root, flags: { [DETECTED]: _, ...flags }, policy }: Project,
  { checks }: DetectedCommands,
): boolean {
  const { settings, given } = loadSettings(root, flags);
  const isOpen =
    stacks({ ...settings, stack: true }) && settings.pr !== "task" && !given.some(({ key }) => key === "stack");
  return isOpen && checks.length + policy().checks.length > 0;
}

/** For a command that shows no first screen: with what a plan has taken from one, or else with what one would offer. */
export async function withDetected(project: Project, { plans, latestPlan }: State, path?: string): Promise<Project> {
  const known = path === undefined ? plans.get(latestPlan ?? "") : planAt({ plans }, path);
  // Whoever has run a backlog without them has declined them.
  const isDecided = known && known.path !== QUICK_JOBS;
  const { ticksLand, stack, ...kept } = readDetected(known?.flags[DETECTED]);
  const detected = isDecided ? kept : { ...kept, ...detectedFor(project) };
  if (!isAnyDetected(detected)) return project;
  const accepted = await reloaded(project, { [DETECTED]: detected });
  const isUsed = (key: (typeof DETECTABLE)[number]) =>
    isDeepStrictEqual(
      accepted.settings[key],
      detected[key].map(({ command }) => command),
    );
  accepted.warnings.push(
    ...noteOn({ setup: isUsed("setup") ? detected.setup : [], checks: isUsed("checks") ? detected.checks : [] }),
  );
  return accepted;
}
