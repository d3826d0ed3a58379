import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { SettingKey, SettingsEdits } from "../config/keys/index.ts";
import { KEYS, LIVE_KEYS, PLAN_KEYS } from "../config/keys/index.ts";
import { BOUND } from "../config/layers/bound.ts";
import { DETECTED } from "../config/layers/detected.ts";
import { SETTINGS_FILE, userSettingsFile } from "../config/places.ts";
import { policyOf } from "../config/policy.ts";
import { profileFor } from "../config/profile/index.ts";
import type { Settings } from "../config/schema.ts";
import { loadSettings } from "../config/settings.ts";
import { orIfBadInput } from "../core/errors.ts";
import type { Policy } from "../core/task.ts";
import { checkTemplate } from "../landing/commit-message.ts";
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
  /** `read` is what the files gave for those flags, as far as the run goes by it. */
  const inForce = [{ flags: run.flags, settings, read: { ...run.settings } }];
  let stamp = stampOf(run.root);

  function takeEdits({ applies }: { applies: boolean }): SettingsEdits {
    const edits = { applied: new Set<SettingKey>(), waiting: new Set<SettingKey>() };
    for (const { flags, settings: own, read } of inForce) {
      const now = loadSettings(run.root, flags).settings;
      checkTemplate(now.commit_template);
      // What the run has saved itself holds already.
      const isNew = (key: SettingKey) => [read, own].every((known) => !isDeepStrictEqual(now[key], known[key]));
      for (const key of KEYS.filter(isNew)) {
        const isAdded =
          (key === "checks" || key === "verify_commands") &&
          read[key].every((check) => now[key].some((other) => isDeepStrictEqual(other, check)));
        const holds = isAdded || (applies && LIVE_KEYS.includes(key));
        edits[holds ? "applied" : "waiting"].add(key);
        for (const target of holds ? [own, read] : []) Object.assign(target, { [key]: now[key] });
      }
    }
    return { applied: [...edits.applied], waiting: [...edits.waiting] };
  }

  function editedSettings() {
    const before = stamp;
    stamp = stampOf(run.root);
    return stamp === before ? null : takeEdits;
  }
  async function planSettings(own: Flags): Promise<PlanSettings> {
    const flags = { ...run.flags, ...only([...PLAN_KEYS, DETECTED, BOUND], own) };
    if (isDeepStrictEqual(flags, run.flags)) return usual;
    const project = await loadProject(run.root, flags, () => run.headless);
    const its = { ...settings, ...only(PLAN_KEYS, project.settings) };
    inForce.push({ flags, settings: its, read: { ...project.settings } });
    return { settings: its, policy: withAddedChecks(project), pipeline: project.pipeline };
  }
  return { usual, planSettings, editedSettings };
}

/**
 * The project's policy, with each required check that the settings have gained since they were loaded. No check is
 * lost in this way, because git or an agent may have put an older file back.
 */
function withAddedChecks({ root, flags, policy }: Project): () => Policy {
  let [readAt, current]: [string, Policy | undefined] = [stampOf(root), undefined];
  const reread = () => {
    const { settings } = loadSettings(root, flags);
    return policyOf(settings, profileFor(root, settings.profile)).checks;
  };
  return () => {
    const first = policy();
    const now = stampOf(root);
    if (now === readAt) return current ?? first;
    const added = orIfBadInput(reread, current?.checks ?? []).filter(
      ({ command }) => !first.checks.some((check) => check.command === command),
    );
    readAt = now;
    current = { ...first, checks: [...first.checks, ...added] };
    return current;
  };
}

const stampOf = (root: string): string =>
  [userSettingsFile(), join(root, SETTINGS_FILE), join(root, ".env")]
    .map((file) => orIfBadInput(() => disk.digest(file), null))
    .join();
