import { Option } from "commander";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";
import { repoOption } from "./github.ts";

const url = () => new Option("--project <url>", "a board other than the configured one");

export const boardCommand: CliCommand = {
  usage: "board",
  summary: "look after the GitHub project whose cards follow the tasks",
  examples: ["whilly board status"],
  commands: [
    {
      usage: "status",
      summary: "show the board, what was last imported, and what each tracker has yet to be told",
      isDefault: true,
      examples: ["whilly board status --json"],
      trust: "reads",
      action: async (client) => (await import("../../app/board/status.ts")).boardStatus(client),
    },
    {
      usage: "sync",
      summary: "put each card and ticket where its task now is",
      examples: ["whilly board sync"],
      options: [planOption()],
      action: async (client, options) => (await import("../../app/board/cards.ts")).sync(client, options),
    },
    {
      usage: "retry",
      summary: "try again what GitHub or Jira has refused, with the settings as they are now",
      examples: ["whilly board retry", "whilly board retry --forget"],
      options: [new Option("--forget", "give it up instead")],
      action: async (client, options) => (await import("../../app/board/retry.ts")).retry(client, options),
    },
    {
      usage: "move <issue> <column>",
      summary: "put one issue's card in a column",
      examples: ['whilly board move 12 "In Review"'],
      options: [url(), repoOption()],
      action: async (client, issue, column, options) =>
        (await import("../../app/board/cards.ts")).move(client, issue, column, options),
    },
    {
      usage: "post-merge <backlog>",
      summary: "after a merge that whilly did not see: move the done tasks' cards on, and close their issues",
      examples: ["whilly board post-merge tasks.json"],
      action: async (client, backlog) => (await import("../../app/board/cards.ts")).postMerge(client, backlog),
    },
    {
      usage: "ensure [columns]",
      summary: "add the columns that the board lacks, keeping the rest and their cards",
      examples: ["whilly board ensure", 'whilly board ensure "In Review,Failed"'],
      options: [
        url(),
        new Option("--pipeline <file>", "also one for each of its stages (default: the configured one's)"),
        new Option("--dry-run", "only say what would be added"),
      ],
      action: async (client, columns, options) =>
        (await import("../../app/board/columns.ts")).ensure(client, columns, options),
    },
    {
      usage: "analyze [url]",
      summary: "match the board's columns to the statuses, and write .whilly/workflow.json",
      examples: ["whilly board analyze https://github.com/orgs/acme/projects/3", "whilly board analyze --report"],
      options: [
        new Option("--apply", "add every missing column without asking").conflicts("report"),
        new Option("--report", "change nothing"),
      ],
      action: async (client, address, options) =>
        (await import("../../app/board/columns.ts")).analyze(client, address, options),
    },
  ],
};
