import type { CliCommand } from "../entry.ts";

export const resetCommand: CliCommand = {
  usage: "reset [backlogs...]",
  summary: "set every task to pending, keeping all commits and worktrees",
  examples: ["whilly reset tasks.json"],
  action: async (client, backlogs) => (await import("../../app/upkeep.ts")).reset(client, { backlogs }),
};
