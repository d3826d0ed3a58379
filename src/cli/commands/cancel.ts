import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const cancelCommand: CliCommand = {
  usage: "cancel <id>",
  forTasks: "open",
  summary: "skip a task, ending its agent and keeping its work",
  examples: ["whilly cancel T-1"],
  options: [planOption()],
  action: async (client, id, options) => (await import("../../app/steering.ts")).cancel(client, { ...options, id }),
};
