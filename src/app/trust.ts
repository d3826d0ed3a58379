import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Given } from "../config/layers/given.ts";
import { builtInNamed } from "../config/profile/index.ts";
import type { SettingKey, Settings } from "../config/schema.ts";
import { redactorFor } from "../config/secrets.ts";
import { type Loaded, loadSettings } from "../config/settings.ts";
import { commandOf } from "../config/values.ts";
import { isTrusted } from "../controller/trust/index.ts";
import { isFromPerson, placeOf, withoutPrograms } from "../controller/trust/programs.ts";
import { recordFile, recordTrust } from "../controller/trust/record.ts";
import { orIfBadInput } from "../core/errors.ts";
import { choosePlan } from "../core/select.ts";
import { oneLine, shellWord } from "../core/text.ts";
import { rootOrHere } from "../git/discover.ts";
import { readState } from "../journal/reader.ts";
import { pipelineFileOf } from "../pipeline/files.ts";
import { indented } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import type { Client, Reply } from "./client.ts";
import { requirePerson } from "./command.ts";

const COMMAND_KEYS = [
  ...["setup", "teardown", "checks", "merge_checks", "verify_commands"],
  ...["optional_checks", "optional_verify_commands", "dev"],
] as SettingKey[];

interface Runnable {
  setting: string;
  value: string;
  origin: string;
}

export function trust(client: Client, { revoke, dryRun }: { revoke?: boolean; dryRun?: boolean }): Reply {
  requirePerson("Trust in a repository");
  const root = rootOrHere(client.folder);
  // Settings that do not load must keep nobody from taking trust back.
  const programs = revoke ? [] : runnableIn(root);
  if (!dryRun) recordTrust(root, !revoke);
  const trusted = isTrusted(root);
  const revoked = `${root} is no longer trusted. A run that is going goes on, and a new one trusts it again.`;
  return {
    data: { repository: root, trusted, programs, record: recordFile(root) },
    text: revoke ? revoked : describe(root, trusted, programs),
  };
}

function describe(root: string, trusted: boolean, programs: Runnable[]): string {
  const rows = table(programs.map(({ setting, value, origin }) => [setting, origin, oneLine(value)]));
  return [
    `${root} is ${trusted ? "trusted: whilly runs" : "not trusted. Trust would let whilly run"}, as you, whatever it names now or later.`,
    programs.length > 0 ? `Now that is:\n${indented(rows)}` : "Now it names no plugin or program.",
    trusted ? "To take that back: whilly trust --revoke" : "To allow that: whilly trust",
  ].join("\n");
}

/** All that the repository names for whilly to run, with the latest plan's flags. */
function runnableIn(root: string): Runnable[] {
  const flags = orIfBadInput(() => choosePlan(readState(root), undefined)?.flags, undefined);
  const loaded = loadSettings(root, flags ?? {});
  const redact = redactorFor(root, loaded.settings);
  return [
    ...withoutPrograms(root, loaded).leftOut.map(({ key, value, origin }) => ({ setting: key, value, origin })),
    ...loaded.given.filter((source) => !isFromPerson(source)).flatMap((source) => commandsFrom(source, loaded)),
    ...filesWithCommands(root, loaded),
  ].map((runnable) => ({ ...runnable, value: redact(runnable.value) }));
}

function commandsFrom(source: Given, { settings }: Loaded): Runnable[] {
  const { key, path } = source;
  const origin = placeOf(source);
  const agent = key === "agents" && path[1] === "command" ? settings.agents[path[0] ?? ""] : undefined;
  if (agent) return [{ setting: `agents.${path[0]}`, value: agent.command.map(shellWord).join(" "), origin }];
  const lines = COMMAND_KEYS.includes(key) ? ([settings[key] ?? []].flat() as Settings["checks"]) : [];
  return lines.map((line) => ({ setting: key, value: commandOf(line), origin }));
}

function filesWithCommands(root: string, { settings }: Loaded): Runnable[] {
  const files = { profile: settings.profile, pipeline: pipelineFileOf(root, settings.pipeline) };
  return Object.entries(files)
    .filter(([, file]) => !builtInNamed(file) && existsSync(join(root, file)))
    .map(([setting, file]) => ({ setting, value: "the commands in that file", origin: file }));
}
