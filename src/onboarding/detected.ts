import { DETECTABLE, DETECTED, type DetectedCommands, isAnyDetected, readDetected } from "../config/layers/detected.ts";
import { SETTINGS_FILE } from "../config/places.ts";
import { denyPatternsOf, policyOf } from "../config/policy.ts";
import { loadSettings } from "../config/settings.ts";
import { dangerIn } from "../guard/guard.ts";
import { loadProject, type Project } from "../project/project.ts";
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
