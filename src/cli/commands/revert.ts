import { Option } from "commander";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const revertCommand: CliCommand = {
  usage: "revert <id>",
  forTasks: "landed",
  summary: "undo what a task landed, once the checks pass without it, and skip the task",
  examples: ["whilly revert T-1", "whilly revert T-1 --by-agent"],
  options: [new Option("--by-agent", "have an agent do it, where it conflicts or breaks a check"), planOption()],
  action: async (client, id, options) => (await import("../../app/decisions.ts")).revert(client, { ...options, id }),
};
