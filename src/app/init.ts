import { lstatSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { adaptersIn, installCommand, SHIPPED } from "../agents/adapters.ts";
import { placesOf, SETTINGS_FILE } from "../config/places.ts";
import { type Settings, settingsSchema } from "../config/schema.ts";
import { loadSettings } from "../config/settings.ts";
import { attempt, EXIT, messageOf, UserError } from "../core/errors.ts";
import { ISOLATIONS } from "../core/task.ts";
import { count, listed } from "../core/text.ts";
import { notInGit, rootOrHere } from "../git/discover.ts";
import { readState } from "../journal/reader.ts";
import { type DetectedAgent, detectAgent } from "../onboarding/detect/agent.ts";
import { type Detected, detectProject, type Suggestion } from "../onboarding/detect/index.ts";
import { suitsTicks } from "../onboarding/detected.ts";
import { addPermissions } from "../onboarding/first-permissions.ts";
import { type PermissionOffer, settingsOf } from "../onboarding/permissions.ts";
import { STARTER_BACKLOG, starterPipeline, starterSettings } from "../onboarding/starter.ts";
import { knownBacklogs } from "../project/arguments.ts";
import { disk, withFolder } from "../system/disk.ts";
import { isRepository } from "../system/git-folder.ts";
import { indented } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import { checkIsolationMode, nextIsolationMode } from "../workspaces/isolation.ts";
import type { Client, Reply } from "./client.ts";

const BACKLOG = "tasks.json";

/** Writes the settings and a backlog, where there are none. It runs no agent, and the checks only to try the sandbox. */
export async function init(
  client: Client,
  { dryRun = false, pipeline = false, trial = true }: { dryRun?: boolean; pipeline?: boolean; trial?: boolean },
): Promise<Reply> {
  const root = rootOrHere(client.folder);
  const state = readState(root);
  const detected = detectProject(root);
  const { checks, setup, notes } = detected;
  let canRun = true;
  const noteRefusal = (error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    notes.push(error.message);
    canRun = false;
  };
  const settings = settingsOrDefaults(root, noteRefusal);
  if (!isRepository(root) && ISOLATIONS[settings.isolation].hasBaseBranch) throw notInGit(root);
  const agent = detectAgent(root, adaptersIn(settings));
  if (!agent && SHIPPED.has(settings.agent_backend.toLowerCase())) notes.push(howToInstall());
  try {
    await checkIsolationMode(placesOf(root, settings), nextIsolationMode(root, settings.isolation, state));
  } catch (error) {
    noteRefusal(error);
  }

  const backlogs = knownBacklogs(root, state);
  const ticksLand = (await attempt(() => suitsTicks(root, {}, backlogs.slice(0, 1)))) === true;
  const suggested = starterSettings(agent, detected, { ticksLand });
  const wanted = {
    [SETTINGS_FILE]: suggested,
    ...(backlogs.length === 0 && { [BACKLOG]: STARTER_BACKLOG }),
    ...(pipeline && starterPipeline()),
  };
  const written = Object.entries(wanted).flatMap(([name, text]) => (create(root, name, text, dryRun) ? [name] : []));
  const kept = [...Object.keys(wanted).filter((name) => !written.includes(name)), ...backlogs];
  if (checks.length === 0 && written.includes(SETTINGS_FILE))
    notes.push(`No checks were found. Until ${SETTINGS_FILE} has some, tasks land unverified.`);
  const chooses = written.includes(SETTINGS_FILE) && agent !== null;
  const chosen =
    chooses && !dryRun
      ? await addPermissions(root, { backlogs, tries: trial && canRun }, client).catch((error) => {
          if (canRun) noteRefusal(error);
        })
      : undefined;
  notes.push(...(chosen?.notes ?? []));
  const { permissions = null, allow = [] } = settingsOf(chosen?.offer ?? null);
  const next = nextCommand({ unwritten: dryRun && written.length > 0, hasTasks: backlogs.length > 0 });

  const found = { agent: agent?.name ?? null, checks, setup, profile: detected.profile?.name ?? "generic", notes };
  const lines = [
    `${findings(agent, detected, chosen?.offer)}\n`,
    written.length > 0 &&
      `${dryRun ? "Would write" : "Wrote"} ${new Intl.ListFormat("en-GB").format(written)} in ${root}.`,
    chooses &&
      dryRun &&
      trial &&
      'Unless you have chosen permissions, it would try the set-up and checks in the sandbox, and add permissions = "auto" or else a list for allow.',
    kept.length > 0 && `Already here, and left alone: ${listed(kept)}.`,
    (dryRun || kept.includes(SETTINGS_FILE)) &&
      `A new ${SETTINGS_FILE} would hold:\n\n${suggested.replace(/^(?=.)/gm, "  ")}`,
  ];
  const text = (chosen && disk.read(join(root, SETTINGS_FILE))) || suggested;
  return {
    data: { ...found, permissions, allow, dry_run: dryRun, written, kept, settings: text, next: next.command },
    ...(chosen?.interrupted && { exitCode: EXIT.interrupted }),
    text: lines.filter(Boolean).join("\n"),
    notes,
    advice: [`${next.lead}: ${next.command}`],
  };
}

/** Settings that are there already may say where the agents are. Broken ones must not hide the suggestions. */
function settingsOrDefaults(root: string, onRefusal: (error: unknown) => void): Settings {
  try {
    return loadSettings(root, {}).settings;
  } catch (error) {
    onRefusal(error);
    const bins = [...SHIPPED.values()].flatMap(({ bin, binKey }) =>
      binKey ? [[binKey, process.env[binKey.toUpperCase()]?.trim() || bin]] : [],
    );
    return settingsSchema.parse(Object.fromEntries(bins));
  }
}

/** False if the name is taken, even by a link to nowhere. */
function create(root: string, name: string, text: string, dryRun: boolean): boolean {
  const path = join(root, name);
  if (dryRun) return !lstatSync(path, { throwIfNoEntry: false });
  try {
    writeFileSync(withFolder(path), text, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw new UserError(`${name} cannot be written (${messageOf(error)}). Check the folder's permissions.`);
  }
}

function findings(
  agent: DetectedAgent | null,
  { checks, setup, profile }: Detected,
  offer?: PermissionOffer | null,
): string {
  const rows = (label: string, suggestions: Suggestion[]) =>
    suggestions.length === 0
      ? [[label, "none found"]]
      : suggestions.map(({ command, file }, index) => [index === 0 ? label : "", `${command} (from ${file})`]);
  const why = [agent?.hint && `from ${agent.hint}`, agent?.others.length && `also found: ${agent.others.join(", ")}`];
  const remark = why.filter(Boolean).join("; ");
  const chosen = agent ? agent.name + (remark && ` (${remark})`) : "none found";
  const suggested = profile
    ? `${profile.name} would suit (from ${profile.file}); name it in ${SETTINGS_FILE} to use it`
    : "generic";
  return table([
    ["Agent", chosen],
    ...rows("Set-up", setup),
    ...rows("Checks", checks),
    ["Profile", suggested],
    ...(offer ? [["Sandbox", describe(offer)]] : []),
  ]);
}

function describe({ sandbox: { type }, allow }: PermissionOffer): string {
  if (type === "fit") return 'on, with permissions = "auto": agents run any command unasked, confined to their task';
  const off = type === "untried" ? "not tried, so off until the screen before the first run offers it" : "off";
  return `${off}; agents ask before anything but edits, checks and local git${allow.length > 0 ? `, and the ${count(allow.length, "command")} in allow` : ""}`;
}

function howToInstall(): string {
  const ways = [...SHIPPED].flatMap(([name, { adapter }]) =>
    adapter.tested ? [[installCommand(adapter) ?? "", `agent_backend = "${name}"`]] : [],
  );
  return `No agent was found. Install one, and name it in ${SETTINGS_FILE}:\n${indented(table(ways))}\nOthers are in docs/guides/acp.md. A program of your own will do too: see "Any program" in docs/reference/plugins.md.`;
}

function nextCommand({ unwritten, hasTasks }: { unwritten: boolean; hasTasks: boolean }) {
  if (unwritten) return { lead: "To go ahead", command: "whilly init" };
  if (hasTasks) return { lead: "Next, choose a backlog to run", command: "whilly" };
  return { lead: "Next, add a task, and then type whilly to run it", command: 'whilly add "What you want done"' };
}
