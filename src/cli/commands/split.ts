import { Option } from "commander";
import type { CliCommand } from "../entry.ts";
import { askingOptions } from "../flags.ts";

export const splitCommand: CliCommand = {
  usage: "split <id> [backlog]",
  summary: "put two to five smaller tasks in a task's place",
  examples: ["whilly split T-3", 'whilly split T-3 TODO.md --note "The migration first" --dry-run'],
  options: [
    new Option("--note <text>", "how you would cut it"),
    new Option("--dry-run", "show the change as a diff, and do not make it"),
    ...askingOptions(),
  ],
  trust: "given",
  action: async (client, id, backlog, options) =>
    (await import("../../app/planning/split.ts")).split(client, { ...options, id, backlog }),
};
