import { type Loaded, loadSettings } from "../../config/settings.ts";
import { orIfBadInput } from "../../core/errors.ts";
import { hasRunHere } from "./earlier-runs.ts";
import { type Program, withoutPrograms } from "./programs.ts";
import { recordedTrust, recordTrust } from "./record.ts";

/** What this process is for, and what it has had to do without. */
const command = { runsRepository: false, leftOut: [] as Program[], onLeftOut: (_: Program[]): void => {} };

export const isTrusted = (root: string): boolean => recordedTrust(root) ?? hasRunHere(root);

/** The person has asked this process to run the repository. Loading the settings then records their trust. */
export function allowRunning(): void {
  command.runsRepository = true;
}

/** The person has agreed to run this repository, which is recorded at once. */
export function trustToRun(root: string): void {
  allowRunning();
  // A state folder that cannot be written is no reason to refuse a run.
  if (!recordedTrust(root)) orIfBadInput(() => recordTrust(root, true), null);
}

/** The listener hears of the first time that this process leaves programs out. */
export function whenLeftOut(listener: (programs: Program[]) => void): void {
  command.onLeftOut = listener;
}

/** The programs that were left out when the settings were last loaded. */
export const lastLeftOut = (): Program[] => command.leftOut;

/** The settings for whatever may start a program. They name none of an untrusted repository's. */
export function loadPermitted(root: string, flags: Record<string, unknown>): Loaded & { leftOut: Program[] } {
  const loaded = loadSettings(root, flags);
  if (command.runsRepository) trustToRun(root);
  const isAllowed = command.runsRepository || isTrusted(root);
  const { settings, leftOut } = isAllowed ? { settings: loaded.settings, leftOut: [] } : withoutPrograms(root, loaded);
  if (leftOut.length > 0 && command.leftOut.length === 0) command.onLeftOut(leftOut);
  command.leftOut = leftOut;
  return { ...loaded, settings, leftOut };
}
