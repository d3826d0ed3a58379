import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { SETTINGS, type SettingKey } from "../config/keys/index.ts";
import { isTable } from "../config/keys/setting.ts";
import { fromToml } from "../config/layers/toml-file.ts";
import { keyOfVariable } from "../config/layers/variables.ts";
import { settingsSchema } from "../config/schema.ts";
import { isSandboxed, permissionsOf } from "../config/settings.ts";
import { messageOf, orIfBadInput, UserError } from "../core/errors.ts";
import type { Project } from "../project/project.ts";
import { disk } from "../system/disk.ts";

export interface DocMismatch {
  /** The file and the line. */
  place: string;
  key: SettingKey;
  documented: unknown;
}

interface Mention {
  key: SettingKey;
  value: unknown;
  line: number;
}

const TOML_BLOCK = /^[ \t]*```toml[^\n]*\n([\s\S]*?)^[ \t]*```/dgim;
const TOML_SPAN = /`(\w+ *=[^`\n]+)`/dg;
const VARIABLE = /\b(WHILLY_\w+)=(?:"([^"$\n]*)"|'([^'\n]*)'|([\w./:-]*\w))/g;

/** Where the Markdown under this folder gives a setting another value than the one in force. */
export function settingsInDocs(folder: string, { root, settings }: Project): DocMismatch[] {
  const inForce = {
    ...settings,
    sandbox: isSandboxed(settings),
    permissions: settings.permissions ?? permissionsOf(settings, settings.agent_backend),
  };
  return markdownUnder(folder).flatMap((path) =>
    mentionsIn(disk.read(path) ?? "").flatMap(({ key, value, line }) => {
      const setting = SETTINGS[key];
      if (setting.kind === "secret" || isTable(setting)) return [];
      const { success, data } = settingsSchema.shape[key].safeParse(value);
      if (!success || isDeepStrictEqual(data, inForce[key])) return [];
      return { place: `${relative(root, path)}:${line}`, key, documented: data };
    }),
  );
}

function markdownUnder(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => a.name.localeCompare(b.name));
    return entries.flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return /^(\.|node_modules$|whilly_logs$)/.test(entry.name) ? [] : markdownUnder(path);
      return entry.isFile() && /\.(mdx?|markdown)$/i.test(entry.name) ? path : [];
    });
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(`--docs: ${messageOf(error)}.`);
  }
}

function mentionsIn(text: string): Mention[] {
  // Names such as `timeout` are not whilly's alone.
  if (!/whilly/i.test(text)) return [];
  const lineAt = (offset = 0) => text.slice(0, offset).split("\n").length;
  const inToml = [...text.matchAll(TOML_BLOCK), ...text.matchAll(TOML_SPAN)].flatMap((match) =>
    orIfBadInput(() => fromToml(match[1] ?? "", "", "repository").given, []).map(({ key, value, line = 1 }) => ({
      key,
      value,
      line: lineAt(match.indices?.[1]?.[0]) + line - 1,
    })),
  );
  const inVariables = [...text.matchAll(VARIABLE)].flatMap(({ 1: name = "", 2: double, 3: single, 4: bare, index }) => {
    const key = keyOfVariable(name);
    return key ? { key, value: double ?? single ?? bare, line: lineAt(index) } : [];
  });
  const once = new Map([...inToml, ...inVariables].map((mention) => [`${mention.line} ${mention.key}`, mention]));
  return [...once.values()].sort((a, b) => a.line - b.line);
}
