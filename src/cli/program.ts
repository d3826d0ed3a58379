import { Command, Option } from "commander";
import { version } from "../system/package.ts";
import { admit } from "./admission.ts";
import { MENU } from "./commands/index.ts";
import type { CliCommand } from "./entry.ts";
import { nameOf } from "./entry.ts";
import { settingFlags } from "./flags.ts";
import { clientFor, show } from "./reply.ts";

/** Each has `--json`, unless it is `plain`. */
const withJson = ({ options = [], ...entry }: CliCommand): CliCommand => ({
  ...entry,
  options: entry.action && !entry.plain ? [...options, new Option("--json", "print JSON")] : options,
  commands: entry.commands?.map(withJson),
});

export const SECTIONS = Object.entries(MENU).map(([heading, entries]) => ({ heading, entries: entries.map(withJson) }));

export const ENTRIES = SECTIONS.flatMap(({ entries }) => entries);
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
  for (const { heading, entries } of SECTIONS) {
    for (const entry of entries) register(program, entry).helpGroup(heading);
  }
  return program;
}

function register(parent: Command, entry: CliCommand): Command {
  const { usage, summary, options = [], action, commands = [] } = entry;
  const command = parent
    .command(usage, { hidden: entry.examples.length === 0, isDefault: entry.isDefault })
    .description(summary)
    .addHelpText("after", examples(entry.examples));
  for (const option of options) command.addOption(option);
  for (const inner of commands) register(command, inner);
  if (!action) return command;
  return command.action(async () => {
    const options = command.opts();
    await admit(entry, options);
    const reply = await action(clientFor(options), ...command.processedArgs, {
      ...options,
      flags: settingFlags(options),
    });
    if (reply) show(reply, options);
  });
}

const examples = (lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
