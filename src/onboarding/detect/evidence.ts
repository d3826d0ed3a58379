import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseToml } from "../../config/toml.ts";
import { UserError } from "../../core/errors.ts";
import { disk } from "../../system/disk.ts";
import { findProgram } from "../../system/exec.ts";
import { parseJson } from "../../system/json.ts";
import { readTextFile } from "../../system/text-file.ts";
import { parseYaml, yamlValue } from "../../system/yaml.ts";
import type { Evidence } from "./detector.ts";

/** Reads the files at the top of `root`, and adds to `notes` what is wrong with them. */
export function evidenceIn(root: string, notes: Set<string>): Evidence {
  // Some file systems ignore letter case, and would find `makefile` where there is a `Makefile`.
  const listed = new Set(readdirSync(root));
  const has = (name: string) => listed.has(name.split("/", 1)[0] ?? "") && isFile(join(root, name));

  function read<T>(name: string, parse: (text: string) => T): T | null {
    if (!has(name)) return null;
    try {
      return parse(readTextFile(join(root, name), name).text.replace(/\r\n?/g, "\n"));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const fault = error.message.replace(/(?<=\.) Write each setting.*/s, "");
      notes.add(`${fault} Nothing was taken from that file.`);
      return null;
    }
  }

  return {
    first: (...names) => names.find(has),
    hasFolder: (name) => listed.has(name) && !has(name),
    isExecutable: (name) => findProgram(`./${name}`, root) !== null,
    text: (name) => read(name, (text) => text),
    json: (name) => read(name, (text) => parseJson(text, name).value),
    toml: (name) => read(name, (text) => parseToml(text, name)),
    yaml: (name) => read(name, (text) => yamlValue(parseYaml(text, name), name)),
    list: (folder) =>
      disk
        .list(join(root, folder))
        .sort()
        .map((name) => `${folder}/${name}`),
    note: (text) => void notes.add(text),
  };
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
