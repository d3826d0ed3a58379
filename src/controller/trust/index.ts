import { existsSync } from "node:fs";
import { type Loaded, loadSettings } from "../../config/settings.ts";
import { orIfBadInput } from "../../core/errors.ts";
import { hasRunHere } from "./earlier-runs.ts";
import { setLeftOut } from "./left-out.ts";
import { type Program, withoutPrograms } from "./programs.ts";
import { recordedTrust, recordFile, recordTrust } from "./record.ts";

let runsRepository = false;

export const isTrusted = (root: string): boolean => recordedTrust(root) ?? hasRunHere(root);

/** The person has asked this process to run the repository. Loading the settings then records their trust. */
export function allowRunning(): void {
  runsRepository = true;
}

/** The person has agreed to run this repository, which is recorded at once. */
export function trustToRun(root: string): void {
  allowRunning();
  // A state folder that cannot be written is no reason to refuse a run.
  if (!recordedTrust(root) || !existsSync(recordFile(root))) orIfBadInput(() => recordTrust(root, true), null);
}

/** The settings for whatever may start a program. They name none of an untrusted repository's. */
export function loadPermitted(root: string, flags: Record<string, unknown>): Loaded & { leftOut: Program[] } {
  const loaded = loadSettings(root, flags);
  if (runsRepository) trustToRun(root);
  const isAllowed = runsRepository || isTrusted(root);
  const { settings, leftOut } = isAllowed ? { settings: loaded.settings, leftOut: [] } : withoutPrograms(root, loaded);
  setLeftOut(leftOut);
  return { ...loaded, settings, leftOut };
}
