import { existsSync } from "node:fs";
import { join } from "node:path";
import { ADAPTERS } from "../../agents/adapters.ts";
import { checksOf, loadSettings, permissionsOf } from "../../config/settings.ts";
import { count } from "../../core/text.ts";
import { edit, finding, type Note, ok, warning } from "./note.ts";
import type { Patient } from "./patient.ts";

/** Only settings that stop a run are a finding. The rest may be a choice. */
export function examineSettings({ root, project, inRepository }: Patient): Note[] {
  const file = join(root, "whilly.toml");
  if (project instanceof Error) {
    const variable = /^[A-Z][A-Z_]+(?=[ .])/.exec(project.message)?.[0];
    const fix = variable && process.env[variable] ? `unset ${variable}` : edit(file);
    return [finding("settings_invalid", project.message, fix)];
  }
  if (!inRepository) return [];
  const { settings, flags } = project;
  const checks = checksOf(settings).length;
  const source = existsSync(file) ? "whilly.toml" : "No whilly.toml, so the defaults";
  const notes = [
    ok("settings", `${source}: ${count(checks, "check")}, up to ${count(settings.max_parallel, "task")} at once`),
    ...loadSettings(root, flags).warnings.map((text) => warning("unknown_setting", text, edit(file))),
  ];
  if (checks === 0) {
    const text = 'No checks are configured, so tasks land unverified. Add some, such as checks = ["npm test"].';
    notes.push(warning("no_checks", text, edit(file)));
  }
  const unguarded = [...ADAPTERS.keys()].filter((name) => permissionsOf(settings, name) === "all");
  if (unguarded.length > 0) {
    const text = `Permissions are off for ${unguarded.join(", ")}: agents run any command as you, without asking.`;
    const fix = "permissions" in flags ? "whilly resume --permissions edits" : "export WHILLY_PERMISSIONS=edits";
    notes.push(warning("permissions_off", text, fix));
  }
  return notes;
}
