import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const takeoverCommand: CliCommand = {
  usage: "takeover <id>",
  forTasks: "open",
  summary: "end a task's agent, and finish the task yourself as a handoff",
  examples: ["whilly takeover T-1"],
  options: [planOption()],
  action: async (client, id, options) => (await import("../../app/steering.ts")).takeover(client, { ...options, id }),
};
