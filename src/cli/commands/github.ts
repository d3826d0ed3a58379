import { Option } from "commander";
import { EXIT } from "../../core/errors.ts";
import { duration } from "../../core/text.ts";
import { warn } from "../../terminal/output.ts";
import type { CliCommand } from "../entry.ts";
import { importOptions, repeatable } from "../flags.ts";
import { runIfWanted, showImport } from "../imports.ts";
import { show } from "../reply.ts";

export const repoOption = () =>
  new Option("--repo <owner/name>", "the issues' repository (default: project_board.default_repo, else the remote's)");

export const githubCommand: CliCommand = {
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
    repoOption(),
    new Option("--limit <n>", "at most this many"),
    new Option("--watch", "keep looking, every github_poll_seconds").conflicts("dryRun"),
    new Option("--wordy").hideHelp(),
    new Option("--go", "run the backlog at once"),
    ...importOptions(),
  ],
  async action(client, references, options) {
    const { importIssues, watchIssues } = await import("../../app/github.ts");
    if (!options.watch) return showImport(client, await importIssues(client, references, options), options);
    process.once("SIGINT", () => process.exit(EXIT.interrupted));
    const runs = options.go || options.yes;
    return watchIssues(client, references, options, {
      begin: (everyMs) =>
        warn(
          `Looking at GitHub every ${duration(everyMs)}. Ctrl-C ends that${options.go ? ", and leaves a run going" : ""}.`,
        ),
      show: (reply) => show(reply, { ...options, aside: runs }),
      async run(saved) {
        const started =
          runs && (await runIfWanted(client, saved, { ...options, yes: true, detach: true, headless: false }));
        if (started) show(started, options);
      },
    });
  },
};
