import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { PLAN_KEYS } from "../config/keys/index.ts";
import { BOUND } from "../config/layers/bound.ts";
import { DETECTED } from "../config/layers/detected.ts";
import { SETTINGS_FILE, userSettingsFile } from "../config/places.ts";
import { policyOf } from "../config/policy.ts";
import { profileFor } from "../config/profile/index.ts";
import type { Settings } from "../config/schema.ts";
import { loadSettings } from "../config/settings.ts";
import { orIfBadInput } from "../core/errors.ts";
import type { Policy } from "../core/task.ts";
import { disk } from "../system/disk.ts";
import type { PlanSettings } from "../workspaces/services.ts";
import type { Project } from "./project.ts";
import { loadProject } from "./project.ts";

type Flags = Record<string, unknown>;

const only = (keys: string[], values: object): Flags =>
  Object.fromEntries(Object.entries(values).filter(([key]) => keys.includes(key)));

/** The settings of this project's run, and the way to get those of a plan in it, whose own flags outrank the run's. */
export function planSettingsIn(run: Project, settings: Settings) {
  const usual = { settings, policy: withAddedChecks(run), pipeline: run.pipeline };
  async function planSettings(own: Flags): Promise<PlanSettings> {
    const flags = { ...run.flags, ...only([...PLAN_KEYS, DETECTED, BOUND], own) };
    if (isDeepStrictEqual(flags, run.flags)) return usual;
    const project = await loadProject(run.root, flags, () => run.headless);
    const { pipeline } = project;
    return {
      settings: { ...settings, ...only(PLAN_KEYS, project.settings) },
      policy: withAddedChecks(project),
      pipeline,
    };
  }
  return { usual, planSettings };
}

/**
 * The project's policy, with each required check that the settings have gained since they were loaded. No check is
 * lost in this way, because git or an agent may have put an older file back.
 */
function withAddedChecks({ root, flags, policy }: Project): () => Policy {
  const files = [userSettingsFile(), join(root, SETTINGS_FILE), join(root, ".env")];
  const stamp = () => files.map((file) => orIfBadInput(() => disk.digest(file), null)).join();
  let [readAt, current]: [string, Policy | undefined] = [stamp(), undefined];
  const reread = () => {
    const { settings } = loadSettings(root, flags);
    return policyOf(settings, profileFor(root, settings.profile)).checks;
  };
  return () => {
    const first = policy();
    const now = stamp();
    if (now === readAt) return current ?? first;
    const added = orIfBadInput(reread, current?.checks ?? []).filter(
      ({ command }) => !first.checks.some((check) => check.command === command),
    );
    readAt = now;
    current = { ...first, checks: [...first.checks, ...added] };
    return current;
  };
}
