import { Option } from "commander";
import type { CliCommand } from "../entry.ts";
import { askingOptions } from "../flags.ts";

export const trizCommand: CliCommand = {
  usage: "triz [backlog]",
  summary: "have the agent look for contradictions, duplicates and wrong dependencies in a plan",
  examples: ["whilly triz", "whilly triz tasks.json --challenge", "whilly triz --apply"],
  options: [
    new Option("--challenge", "argue against the plan instead").conflicts("apply"),
    new Option("--apply", "show its merges, splits and removals as a diff, and ask whether to make them"),
    new Option("-y, --yes", "make them unasked").implies({ apply: true }).conflicts("challenge"),
    ...askingOptions(),
  ],
  trust: "given",
  action: async (client, backlog, options) =>
    (await import("../../app/planning/triz.ts")).triz(client, { ...options, backlog, columns: process.stdout.columns }),
};
