import { settingOptions } from "../../src/cli/flags.ts";
import { SECTIONS } from "../../src/cli/program.ts";
import { flagOf, spellingOf, TOPICS } from "../../src/config/keys/index.ts";
import { isTable } from "../../src/config/keys/setting.ts";

const topics = Object.entries(TOPICS).map(([heading, topic]) => ({
  heading,
  settings: Object.entries(topic).map(([key, setting]) => ({ key, ...setting })),
}));

const code = (text) => (text === undefined ? "" : `\`${text}\``);

function meaningOf(setting) {
  const { meaning, kind, names = [], fallbacks = [] } = setting;
  const sentences = [
    meaning,
    kind === "secret" && "A [secret](#secrets)",
    isTable(setting) && "In TOML only",
    names.length > 0 && `Also ${names.map(code).join(", ")}`,
    fallbacks.length > 0 && `If unset, ${fallbacks.toReversed().map(code).join(" or ")}`,
  ].filter(Boolean);
  return sentences.length === 1 ? meaning : sentences.map((text) => text.replace(/\.?$/, ".")).join(" ");
}

/** The reference part of docs/reference/settings.md. */
export const referencePage = () =>
  topics
    .flatMap(({ heading, settings }) => {
      const rows = settings.map((setting) => {
        const usual = code(setting.default) || setting.unset || (setting.kind === "boolean" ? "unset" : "none");
        return [code(spellingOf(setting.key)), usual, code(flagOf(setting.key)), meaningOf(setting)];
      });
      const flagged = rows.some(([, , flag]) => flag);
      const line = (cells) => `| ${(flagged ? cells : cells.toSpliced(2, 1)).join(" | ")} |`;
      const table = [["Key", "Default", "Flag", "Meaning"], Array(4).fill("---"), ...rows].map(line).join("\n");
      return [`### ${heading}`, table];
    })
    .join("\n\n");

const EXAMPLE_LEAD = `# Every setting of whilly, at its default or with an example. docs/reference/settings.md is the reference.
# Copy the lines that you need into whilly.toml, or into the file that \`whilly config path\` prints.
# A setting for the whole run goes above the first [table].`;

function sampleOf({ key, kind, example, default: usual }) {
  if (usual !== undefined) return JSON.stringify(usual);
  if (kind === "secret") return `"env:MY_${key.toUpperCase()}"`;
  return example ?? (kind === "boolean" ? "true" : JSON.stringify(kind[0]));
}

/** whilly.example.toml. A line with no space after its # is a setting. */
export function exampleFile() {
  const lines = (setting) => {
    const comment = meaningOf(setting).replace(/\[([^\]]+)\]\([^)]+\)/g, "$1");
    const toml = isTable(setting) ? setting.example : `${spellingOf(setting.key)} = ${sampleOf(setting)}`;
    return `# ${comment}\n${toml.replace(/^/gm, "#")}`;
  };

  const parts = topics.flatMap(({ heading, settings }) => [
    `## ${heading}`,
    ...settings.filter((setting) => !isTable(setting)).map((setting) => lines(setting)),
  ]);
  const tables = topics.flatMap(({ settings }) => settings.filter(isTable).map((setting) => lines(setting)));
  return `${[EXAMPLE_LEAD, ...parts, "## Tables", ...tables].join("\n\n")}\n`;
}

const withInner = (entry, heading, above = []) => {
  const names = [...above, entry.usage.split(" ")[0]];
  const inner = (entry.commands ?? []).flatMap((it) => withInner(it, heading, names));
  return [{ name: names.join(" "), entry, heading }, ...inner];
};

/** Every command and subcommand, in the help's order. */
export const COMMANDS = SECTIONS.flatMap(({ heading, entries }) =>
  entries.flatMap((entry) => withInner(entry, heading.replace(":", ""))),
);

/** docs/reference/commands.md. The flags that are settings are in that reference. */
export function commandsPage() {
  const settingFlags = settingOptions().map(({ long }) => long);
  const cell = (text) => text.replaceAll("|", "\\|");
  const rowOf = ({ name, entry: { usage, summary, options = [] } }) => {
    const shown = options.filter(({ hidden }) => !hidden);
    const isSetting = ({ long, description }) =>
      settingFlags.includes(long) && settingOptions().some((it) => it.description === description);
    const settings = shown.filter(isSetting).map(({ long }) => code(long));
    const own = shown.flatMap((it) => {
      if (isSetting(it)) return [];
      const choices = it.argChoices ? ` (${it.argChoices.join(", ")})` : "";
      return ["--json", "--plan"].includes(it.long)
        ? code(it.flags)
        : `${code(it.flags)} ${it.description.replace(/[<>]/g, "\\$&")}${choices}`;
    });
    const more =
      settings.length > 8
        ? ["The [settings' flags](settings.md#reference)"]
        : settings.length > 0
          ? [settings.join(", ")]
          : [];
    return `| ${[code(name + usage.replace(/^\S+/, "")), summary.replace(/^./, (first) => first.toUpperCase()), [...own, ...more].join("<br>")].map(cell).join(" | ")} |`;
  };
  const sections = SECTIONS.map(({ heading: key }) => {
    const heading = key.replace(":", "");
    const rows = COMMANDS.filter((it) => it.heading === heading && it.entry.action && it.entry.examples.length > 0);
    return `## ${heading}\n\n| \`whilly\` | Does | Options |\n|---|---|---|\n${rows.map(rowOf).join("\n")}\n`;
  });
  const lead =
    "# Commands\n\n`whilly FILE` means `whilly run FILE`, and `whilly` alone attaches to a run or [offers the backlogs](../guides/setup.md). " +
    "Other commands mean the latest plan, unless `--plan` or the id says otherwise. `whilly COMMAND --help` has examples, and " +
    "[Scripting](scripting.md) has the exit codes and the JSON.\n\n" +
    "`npx vitest run test/unit/menu.test.ts -u` writes this page from the tables that the commands run on.\n";
  return [lead, ...sections].join("\n");
}
