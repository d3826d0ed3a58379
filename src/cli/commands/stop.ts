import type { CliCommand } from "../entry.ts";

export const stopCommand: CliCommand = {
  usage: "stop",
  summary: "end the run and its agents, keeping their work",
  examples: ["whilly stop"],
  action: async (client) => (await import("../../app/steering.ts")).stop(client, {}),
};
