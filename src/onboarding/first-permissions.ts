import { SETTINGS_FILE } from "../config/places.ts";
import { redactorFor } from "../config/secrets.ts";
import { loadSettings } from "../config/settings.ts";
import { isTrusted } from "../controller/trust/index.ts";
import { isFromPerson } from "../controller/trust/programs.ts";
import { attempt } from "../core/errors.ts";
import { oneLine, shorten } from "../core/text.ts";
import { loadProject, type Project } from "../project/project.ts";
import { disk } from "../system/disk.ts";
import { hearingInterrupts } from "../system/interrupts.ts";
import { indented } from "../terminal/output.ts";
import { findSpecFiles } from "../workspaces/spec-files.ts";
import { NOTHING_DETECTED } from "./detected.ts";
import { agentsFor } from "./outline.ts";
import { offerPermissions, type PermissionOffer, settingsOf, trySandbox } from "./permissions.ts";
import { saveDetected } from "./save.ts";
import type { TrialSubject } from "./trial.ts";

const ONLY_INSIDE = "in the sandbox. The screen before the first run tries it without, and chooses the permissions.";

interface Progress {
  tell(text: string): void;
  tick?(line: string): void;
}

export interface Chosen {
  /** Null where the choice was not whilly's to make. */
  offer: PermissionOffer | null;
  notes: string[];
  interrupted: boolean;
}

/** For `init`: adds `permissions` or `allow` to the settings file that it has just written. */
export async function addPermissions(
  root: string,
  { backlogs, tries }: { backlogs: string[]; tries: boolean },
  progress: Progress,
): Promise<Chosen> {
  const project = await loadProject(root, {});
  // A task may name any agent that the person has set up.
  const offer = await offerPermissions(project, [...agentsFor(project, []), ...Object.keys(project.settings.agents)]);
  const chosen: Chosen = { offer, notes: [], interrupted: false };
  // A clone's own settings must not widen the sandbox that its code is to run in.
  const isWidened = loadSettings(root, {}).given.some((one) => one.key.startsWith("sandbox_") && !isFromPerson(one));
  if (offer?.sandbox.type === "untried" && tries && (isTrusted(root) || !isWidened)) {
    const specFiles = backlogs.flatMap((path) => findSpecFiles(disk, root, path, []));
    const tried = await attempt(() => withProgress({ project, specFiles }, progress));
    if (tried instanceof Error) chosen.notes.push(`The sandbox could not be tried: ${tried.message}`);
    else if (tried) {
      offer.sandbox = tried.sandbox;
      const failed = [...tried.trial.setup, ...tried.trial.checks].find(({ passed }) => !passed);
      const where = tried.sandbox.type === "untried" ? ONLY_INSIDE : "on a clean checkout, even without the sandbox.";
      if (failed) chosen.notes.push(`\`${failed.line}\` ${failed.ending} ${where}`);
    } else chosen.interrupted = true;
  }
  if (offer && "why" in offer.sandbox) {
    const { why, said } = offer.sandbox;
    const output = said ? ` It ended with:\n${indented(said.replace(/.+/g, (line) => shorten(line, 200)))}` : "";
    chosen.notes.push(`${why} Once that is mended, set permissions = "auto" in ${SETTINGS_FILE}.${output}`);
  }
  saveDetected(root, { ...NOTHING_DETECTED, ...settingsOf(offer) });
  return { ...chosen, notes: chosen.notes.map(redactorFor(root, project.settings)) };
}

async function withProgress(base: TrialSubject, { tell, tick }: Progress) {
  const stop = new AbortController();
  const step = (text: string) => {
    tick?.("");
    tell(text);
  };
  const commands = new Set(commandLines(base.project).map((line) => `$ ${line}`));
  const print = (line: string) =>
    commands.has(line) ? step(`  ${shorten(oneLine(line), 100)}`) : tick?.(`    ${line}`);
  // Otherwise a clone would get out of the sandbox just by failing in it.
  const mayLeave = () => {
    const may = isTrusted(base.project.root);
    if (may) step("Something failed. Trying without the sandbox.");
    return may;
  };
  step("Trying the set-up and checks in the sandbox, on a scratch copy. Ctrl-C stops that, and --no-trial skips it.");
  try {
    return await hearingInterrupts(
      () => stop.abort(),
      () => trySandbox(base, { print, stop: stop.signal }, mayLeave),
    );
  } finally {
    tick?.("");
  }
}

const commandLines = ({ settings, policy }: Project): string[] => [
  ...settings.setup,
  ...[...policy().checks, ...policy().optionalChecks].map(({ command }) => command),
];
