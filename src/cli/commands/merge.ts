import { Option } from "commander";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const mergeCommand: CliCommand = {
  usage: "merge",
  summary: "bring the landed work into your branch",
  examples: ["whilly merge", "whilly merge --through T-4", "whilly merge --squash"],
  options: [
    new Option("--through <id>", "only what had landed by the time that this task did"),
    new Option("--by-agent", "if it conflicts or fails a check, make that a task for an agent").conflicts("through"),
    new Option("--squash", "as one commit"),
    new Option("--message <text>", "the message of that commit"),
    new Option("--all", "every plan that has unmerged work").conflicts(["through", "plan", "message"]),
    planOption(),
  ],
  action: async (client, options) => (await import("../../app/decisions.ts")).merge(client, options),
};
