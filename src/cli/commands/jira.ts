import { Option } from "commander";
import type { Client } from "../../app/client.ts";
import type { JiraOptions } from "../../app/jira/connect.ts";
import type { IntakeOptions } from "../../app/jira/intake.ts";
import { EXIT } from "../../core/errors.ts";
import { shellWord } from "../../core/text.ts";
import { warn } from "../../terminal/output.ts";
import type { CliCommand, Json } from "../entry.ts";
import { importOptions } from "../flags.ts";
import { runIfWanted, showImport } from "../imports.ts";
import { show } from "../reply.ts";
import { writePrd } from "./prd.ts";

const reading = (): Option[] => [
  new Option("--plan-id <id>", "the plan's id (default: jira-<key>)"),
  new Option("--timeout <seconds>", "how long to wait for Jira (default: 15)"),
  new Option("--interactive-config").hideHelp(),
  new Option("--no-interactive-config", "on a terminal too, do not ask for missing credentials"),
];

/** Python Whilly's `--worker-id` and `--import-db` have nothing to do here. */
const importing = (): Option[] => [
  ...reading(),
  ...importOptions().filter(({ long }) => long !== "--timeout"),
  new Option("--worker-id <id>").hideHelp(),
  new Option("--import-db").hideHelp(),
];

export const jiraCommand: CliCommand = {
  usage: "jira",
  summary: "bring in a Jira ticket",
  examples: ["whilly jira import ABC-123"],
  commands: [
    {
      usage: "import <ticket>",
      summary: "make a backlog of a ticket, or refresh it",
      examples: ["whilly jira import ABC-123 --run", "whilly jira import ABC-124 --out tasks.json"],
      options: [
        new Option("--run", "run the backlog at once"),
        new Option("--go").hideHelp(),
        new Option("--beside").hideHelp(),
        ...importing(),
      ],
      async action(client, ticket, given) {
        const options = forJira({ ...given, go: given.go || given.run });
        return showImport(
          client,
          await (await import("../../app/jira/import.ts")).importTicket(client, ticket, options),
          options,
        );
      },
    },
    {
      usage: "intake <ticket>",
      summary: "import a ticket, classify it, choose its repository and see whether it is ready",
      examples: ["whilly jira intake ABC-123", "whilly jira intake ABC-123 --repo-kind same --action run"],
      options: [
        new Option("--repo-kind <kind>", "the repository that it is for").choices(["same", "new", "other", "skip"]),
        new Option("--repo-url <url>", "the address of a new or other one"),
        new Option("--repo-provider <name>", "such as github or gitlab (default: by the address)"),
        new Option("--default-branch <name>", "that repository's (default: main)"),
        new Option("--action <action>", "what follows").choices(["prd", "plan", "run", "save"]),
        new Option("--context-out <file>", "where the ticket's context goes (default: beside the backlog)"),
        new Option("--readiness-repo-path <folder>", "the checkout in which to look for tests"),
        new Option("--allow-unready-run", "run it although it is not ready"),
        ...importing(),
      ],
      action: (client, ticket, options) => takeIn(client, ticket, forJira(options)),
    },
    {
      usage: "poll <ticket>",
      summary: "read a ticket again, with its comments and their commands",
      examples: ["whilly jira poll ABC-123 --json", "whilly jira poll ABC-123 --persist"],
      options: [
        new Option("--persist", "keep it in the journal, so that the next poll says what is new"),
        ...reading(),
      ],
      action: async (client, ticket, options) =>
        (await import("../../app/jira/poll.ts")).poll(client, ticket, forJira(options)),
    },
  ],
};

/** Here `--timeout` is Jira's and not a run's, unless the line is Python Whilly's. */
function forJira<Options extends JiraOptions>(options: Options): Options {
  const { timeout: _, ...flags } = options.flags;
  return options.beside ? options : { ...options, flags };
}

async function takeIn(client: Client, reference: string, options: IntakeOptions & Json & { action?: string }) {
  const { saved, key, context, suggested, hurdleTo, ...reply } = await (
    await import("../../app/jira/intake.ts")
  ).intake(client, reference, options);
  show(reply, { ...options, aside: options.action === "run" });
  if (options.dryRun) return;
  const prompt = options.yes ? undefined : client.prompt;
  const action = options.action ?? (await prompt?.choiceOf("What next?", ["prd", "plan", "run", "save"], suggested));
  if (action === undefined || action === "save") return;
  if (action === "prd") return writePrd(client, null, { ...options, out: undefined, from: context, slug: key });
  const hurdle = hurdleTo(action);
  if (hurdle) process.exitCode = EXIT.waiting;
  if (hurdle) return warn(`${key} is saved, and not ${action === "run" ? "run" : "ready"}. ${hurdle}`);
  if (saved.open === 0) return warn(`${saved.path} has nothing left to do.`);
  if (action === "run") return runIfWanted(client, saved, { ...options, go: true });
  const analysis = await (await import("../../app/planning/triz.ts")).triz(client, {
    ...options,
    backlog: saved.typed,
    columns: process.stdout.columns,
  });
  return {
    ...analysis,
    advice: [...(analysis.advice ?? []), `It is ready. To run it: whilly run ${shellWord(saved.typed)}`],
  };
}
