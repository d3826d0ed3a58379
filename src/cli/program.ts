import { Command } from "commander";
import { version } from "../system/package.ts";
import type { Entry } from "./menu/entry.ts";
import { GITHUB } from "./menu/github.ts";
import { JIRA } from "./menu/jira.ts";
import { LOOKING } from "./menu/looking.ts";
import { RECORDS } from "./menu/records.ts";
import { REVIEWING } from "./menu/reviewing.ts";
import { RUNNING } from "./menu/running.ts";
import { SETTING_UP } from "./menu/setting-up.ts";
import { STEERING } from "./menu/steering.ts";
import { THINKING } from "./menu/thinking.ts";
import { UPKEEP } from "./menu/upkeep.ts";

/** Every command, under its heading in the help. */
export const MENU: Record<string, Entry[]> = {
  "Run:": RUNNING,
  "Look:": [...LOOKING, ...RECORDS],
  "Steer:": STEERING,
  "Review:": REVIEWING,
  "Bring in:": [...GITHUB, ...JIRA],
  "Think first:": THINKING,
  "Set up and tidy:": [...SETTING_UP, ...UPKEEP],
};

export const ENTRIES = Object.values(MENU).flat();
export const nameOf = ({ usage }: Entry): string => usage.replace(/ .*/, "");

/** The commands that the help shows. */
export const commandNames = (): string[] => [
  ...ENTRIES.filter(({ examples }) => examples.length > 0).map(nameOf),
  "help",
];

export const isCommand = (word: string): boolean => word === "help" || ENTRIES.some((entry) => nameOf(entry) === word);

export function buildProgram(): Command {
  const program = new Command("whilly")
    .description("Runs a backlog with coding agents in tmux panes, checks their work, and lands what passes.")
    .usage("[BACKLOG] [options] | COMMAND [options]")
    .version(version())
    .enablePositionalOptions()
    .helpCommand(true)
    .showHelpAfterError("Run whilly --help for the commands, or whilly COMMAND --help for its options.")
    .addHelpText(
      "after",
      examples(["whilly demo", "whilly init", "whilly", "whilly tasks.json", "whilly attach", "whilly merge"]),
    )
    .exitOverride();
  for (const [heading, entries] of Object.entries(MENU)) {
    for (const entry of entries) register(program, entry).helpGroup(heading);
  }
  return program;
}

function register(parent: Command, entry: Entry): Command {
  const { usage, summary, options = [], action, commands = [] } = entry;
  const command = parent
    .command(usage, { hidden: entry.examples.length === 0, isDefault: entry.isDefault })
    .description(summary)
    .addHelpText("after", examples(entry.examples));
  for (const option of options) command.addOption(option);
  for (const inner of commands) register(command, inner);
  return action ? command.action(action) : command;
}

const examples = (lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
