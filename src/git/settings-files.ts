import type { ExecResult } from "../system/exec.ts";
import { entries } from "./run.ts";

export interface GitSetting {
  scope: string;
  key: string;
  value: string | null;
}

export const LIST_SETTINGS = ["config", "--list", "--show-scope", "-z"];

/** The listing has a scope and then a setting, with what its files include already in place. */
export function settingsIn(result: ExecResult): GitSetting[] {
  const listing = entries(result);
  return listing.flatMap((scope, index) => {
    const [key = "", ...value] = listing[index + 1]?.split("\n") ?? [];
    if (index % 2 === 1 || scope === "command" || /^include(if)?\./.test(key)) return [];
    return { scope, key, value: value.length > 0 ? value.join("\n") : null };
  });
}

export function settingsText(settings: Pick<GitSetting, "key" | "value">[]): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const blocks = settings.map(({ key, value }) => {
    const [, section, subsection, name] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(key) ?? [];
    const head = subsection === undefined ? section : `${section} ${quoted(subsection)}`;
    return `[${head}]\n\t${name}${value === null ? "" : ` = ${quoted(value)}`}\n`;
  });
  return blocks.join("");
}
