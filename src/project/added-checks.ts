import { join } from "node:path";
import { SETTINGS_FILE, userSettingsFile } from "../config/places.ts";
import { policyOf } from "../config/policy.ts";
import { profileFor } from "../config/profile/index.ts";
import { loadSettings } from "../config/settings.ts";
import { orIfBadInput } from "../core/errors.ts";
import type { Policy } from "../core/task.ts";
import { disk } from "../system/disk.ts";
import type { Project } from "./project.ts";

/**
 * The project's policy, with each required check that the settings have gained since they were loaded. No check is
 * lost in this way, because git or an agent may have put an older file back.
 */
export function withAddedChecks({ root, flags, policy }: Project): () => Policy {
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
