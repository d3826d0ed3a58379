import { join } from "node:path";
import { orIfBadInput, UserError } from "../core/errors.ts";
import type { TaskSpec } from "../core/task.ts";
import { ISOLATIONS } from "../core/task.ts";
import { shorten } from "../core/text.ts";
import { pipelineFileOf } from "../pipeline/files.ts";
import { fromPipeline } from "../pipeline/header.ts";
import type { Permissions } from "../ports/adapter.ts";
import { markSecrets } from "./destinations.ts";
import { flagOf, isKey } from "./keys/index.ts";
import { BOUND, BOUND_OVER, boundAmong, RESUMED, stillBound } from "./layers/bound.ts";
import { DETECTED, fromDetected } from "./layers/detected.ts";
import { fromDotenv } from "./layers/dotenv.ts";
import { type Given, LAYERS, type LayerValues, notASetting } from "./layers/given.ts";
import { faultIn, merge, winners } from "./layers/merge.ts";
import { fromTomlFile } from "./layers/toml-file.ts";
import { fromEnvironment } from "./layers/variables.ts";
import { SETTINGS_FILE, userSettingsFile } from "./places.ts";
import { fromProfile } from "./profile/index.ts";
import { type CommandAgentSettings, type Settings, settingsSchema } from "./schema.ts";

export interface Loaded {
  settings: Settings;
  warnings: string[];
  /** Where each value that is not a default comes from. */
  given: Given[];
  /** What a run keeps among its flags, under `BOUND`. */
  bound: unknown[];
}

/** The last to give a setting wins: defaults, the user's file, the profile, `whilly.toml`, the pipeline, `.env`, the environment, flags. */
export function loadSettings(
  root: string,
  flags: Record<string, unknown>,
  env: NodeJS.ProcessEnv = process.env,
): Loaded {
  const userFile = userSettingsFile(env);
  const layers = [
    fromTomlFile(userFile, userFile, "user"),
    fromTomlFile(join(root, SETTINGS_FILE), SETTINGS_FILE, "repository"),
    fromDotenv(root),
    fromEnvironment(env),
    fromFlags(flags),
  ];
  const warnings = layers.flatMap((layer) => layer.warnings);
  const sound = layers
    .flatMap((layer) => layer.given)
    .filter((one) => {
      const fault = faultIn(one);
      if (fault && !one.shared) throw new UserError(fault);
      if (fault) warnings.push(`${fault} It is ignored.`);
      return !fault;
    });
  const file = pipelineFileOf(root, sound.findLast(({ key }) => key === "pipeline")?.value as string | undefined);
  const rank = ({ layer }: Given) => LAYERS.indexOf(layer);
  const withBound = (now: Given[]) => [...now, ...stillBound(flags[BOUND], now)].sort((a, b) => rank(a) - rank(b));
  const profile = withBound(sound).findLast(({ key }) => key === "profile")?.value as string | undefined;
  const all = withBound([...sound, ...fromProfile(root, profile), ...fromPipeline(root, file)]);
  const given = winners(all);
  const settings = merge(given);
  markSecrets(settings, all, given);
  // A variable that a secret refers to is no slip, whatever it is called.
  const referred = given.flatMap(({ value }) => (typeof value === "string" && /^env:\s*(\w+)$/.exec(value)?.[1]) || []);
  const slips = warnings.filter((text) => !referred.some((name) => text.includes(notASetting(name, undefined))));
  const remarks = [...slips, ...aboutCarried(given)];
  return { settings, given, bound: boundAmong(all), warnings: remarks };
}

/** Settings that have been broken since a run began must not keep a person from watching it. */
export const settingsForViewers = (root: string, flags: Record<string, unknown>): Settings =>
  orIfBadInput(() => loadSettings(root, flags).settings, settingsSchema.parse({}));

/** `permissions` if it is set, else what this agent's own `*_SAFE` switch from Python Whilly stands for. */
export function permissionsOf(settings: Settings, agent: string): Permissions {
  const safe = { claude: settings.claude_safe, opencode: settings.opencode_safe }[agent];
  if (settings.permissions === "auto") return "all";
  return settings.permissions ?? (safe === false ? "all" : "edits");
}

export const isSandboxed = ({ sandbox, permissions }: Settings): boolean => sandbox || permissions === "auto";

/** Whether this built-in agent may run any command as the person. */
export const isUnguarded = (settings: Settings, agent: string): boolean =>
  permissionsOf(settings, agent) === "all" && !isSandboxed(settings);

/** The table under `[agents]` that has this name in any letter case. It takes the place of a built-in agent. */
export const ownAgent = ({ agents }: Settings, name: string): CommandAgentSettings | undefined =>
  Object.entries(agents).findLast(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];

/** A model's id means nothing to another agent, so it goes only to the one that it was chosen for. */
export function modelFor({ agent_backend, model }: Settings, task: TaskSpec, agent: string): string | null {
  const isFor = (name: string) => name.toLowerCase() === agent;
  return (isFor(task.agent ?? agent_backend) && task.model) || (isFor(agent_backend) && model) || null;
}

function fromFlags(flags: Record<string, unknown>): LayerValues {
  const reading: LayerValues = { given: [], warnings: [] };
  for (const [key, value] of Object.entries(flags)) {
    if (isKey(key)) reading.given.push({ key, path: [], value, layer: "flag", origin: flagOf(key) ?? key });
    else if (key === DETECTED) reading.given.push(...fromDetected(value));
    else if (![BOUND, BOUND_OVER, RESUMED].includes(key))
      reading.warnings.push(notASetting(`The plan's flag ${key}`, undefined));
  }
  return reading;
}

function aboutCarried(given: Given[]): string[] {
  const carried = given.filter((one) => one.carried && one.path.length === 0);
  const values = carried.map(({ key, value }) => `${key} = ${shorten(JSON.stringify(value), 80)}`);
  const text = `The backlog is unfinished, so it keeps this from its last run: ${values.join(", ")}. To change a setting, give it a new value.`;
  return carried.length > 0 ? [text] : [];
}

/** How many tasks may work at once, if `wanted` is asked for. */
export const slotsUnder = ({ isolation, max_parallel }: Settings, wanted = max_parallel): number =>
  ISOLATIONS[isolation].inPlace ? 1 : wanted;

/** Other kinds of isolation start each task from the person's folder. */
export const stacks = ({ stack, isolation }: Settings): boolean => stack && ISOLATIONS[isolation].hasBaseBranch;
