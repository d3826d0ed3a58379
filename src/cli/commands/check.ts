import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const checkCommand: CliCommand = {
  usage: "check <id>",
  forTasks: "underWay",
  summary: "run the checks in a task's worktree now; lands nothing",
  examples: ["whilly check T-1"],
  options: [planOption()],
  action: async (client, id, options) => (await import("../../app/steering.ts")).check(client, { ...options, id }),
};
