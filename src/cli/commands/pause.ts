import type { CliCommand } from "../entry.ts";

export const pauseCommand: CliCommand = {
  usage: "pause",
  summary: "start no new task until whilly resume",
  examples: ["whilly pause"],
  action: async (client) => (await import("../../app/steering.ts")).pause(client, {}),
};
