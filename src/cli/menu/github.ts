import { Option } from "commander";
import { type Entry, json, plan, repeatable } from "./entry.ts";
import { importOptions } from "./importing.ts";

const repo = () =>
  new Option("--repo <owner/name>", "the issues' repository (default: project_board.default_repo, else the remote's)");
const url = () => new Option("--project <url>", "a board other than the configured one");

export const GITHUB: Entry[] = [
  {
    usage: "github [issues...]",
    summary: "make a backlog of GitHub issues, or refresh it",
    examples: [
      "whilly github --go --pr task",
      "whilly github 12 15",
      "whilly github --milestone v2 --dry-run",
      "whilly github --project https://github.com/orgs/acme/projects/3 --watch",
    ],
    options: [
      repeatable("--label <names>", "issues with all of these, or all for any (default: whilly:ready)"),
      new Option("--milestone <title>", "the issues of this milestone"),
      new Option("--project <url>", "the issues on this board"),
      repeatable("--status <columns>", "those in these columns, or all (default: Todo)"),
      new Option("--drafts", "make issues of the board's draft cards, and label what is imported"),
      repo(),
      new Option("--limit <n>", "at most this many"),
      new Option("--watch", "keep looking, every github_poll_seconds").conflicts("dryRun"),
      new Option("--wordy").hideHelp(),
      new Option("--go", "run the backlog at once"),
      ...importOptions(),
    ],
    action: async (references, options) => (await import("../github.ts")).github(references, options),
  },
  {
    usage: "board",
    summary: "look after the GitHub project whose cards follow the tasks",
    examples: ["whilly board status"],
    commands: [
      {
        usage: "status",
        summary: "show the board, what was last imported, and what each tracker has yet to be told",
        isDefault: true,
        examples: ["whilly board status --json"],
        options: [json()],
        action: async (options) => (await import("../board/status.ts")).status(options),
      },
      {
        usage: "sync",
        summary: "put each card and ticket where its task now is",
        examples: ["whilly board sync"],
        options: [plan(), json()],
        action: async (options) => (await import("../board/cards.ts")).sync(options),
      },
      {
        usage: "retry",
        summary: "try again what GitHub or Jira has refused, with the settings as they are now",
        examples: ["whilly board retry", "whilly board retry --forget"],
        options: [new Option("--forget", "give it up instead"), json()],
        action: async (options) => (await import("../board/retry.ts")).retry(options),
      },
      {
        usage: "move <issue> <column>",
        summary: "put one issue's card in a column",
        examples: ['whilly board move 12 "In Review"'],
        options: [url(), repo(), json()],
        action: async (issue, column, options) => (await import("../board/cards.ts")).move(issue, column, options),
      },
      {
        usage: "post-merge <backlog>",
        summary: "after a merge that whilly did not see: move the done tasks' cards on, and close their issues",
        examples: ["whilly board post-merge tasks.json"],
        options: [json()],
        action: async (backlog, options) => (await import("../board/cards.ts")).postMerge(backlog, options),
      },
      {
        usage: "ensure [columns]",
        summary: "add the columns that the board lacks, keeping the rest and their cards",
        examples: ["whilly board ensure", 'whilly board ensure "In Review,Failed"'],
        options: [
          url(),
          new Option("--pipeline <file>", "also one for each of its stages (default: the configured one's)"),
          new Option("--dry-run", "only say what would be added"),
          json(),
        ],
        action: async (columns, options) => (await import("../board/columns.ts")).ensure(columns, options),
      },
      {
        usage: "analyze [url]",
        summary: "match the board's columns to the statuses, and write .whilly/workflow.json",
        examples: ["whilly board analyze https://github.com/orgs/acme/projects/3", "whilly board analyze --report"],
        options: [
          new Option("--apply", "add every missing column without asking").conflicts("report"),
          new Option("--report", "change nothing"),
          json(),
        ],
        action: async (address, options) => (await import("../board/columns.ts")).analyze(address, options),
      },
    ],
  },
];
