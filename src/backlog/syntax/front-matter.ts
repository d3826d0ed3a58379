import { isTable } from "../../system/json.ts";
import type { Data } from "./data.ts";
import type { Markdown } from "./markdown.ts";
import { parseYamlData } from "./yaml.ts";

/** As a YAML document whose places are those of the whole file. Its value is always an object. */
export function frontMatterOf({ text, file, frontMatter }: Markdown): Data & { value: Record<string, unknown> } {
  // The opening dashes start a YAML document too.
  const data = parseYamlData(frontMatter ? text.slice(0, frontMatter.offset + frontMatter.text.length) : "", file);
  return { ...data, value: isTable(data.value) ? data.value : {} };
}
