import type { CliCommand } from "../entry.ts";
import { planOption, runOptions } from "../flags.ts";
import { watchIfWanted, withJsonLines } from "./run.ts";

export const resumeCommand: CliCommand = {
  usage: "resume [backlog]",
  summary: "end a pause, or continue the latest plan with its flags",
  examples: ["whilly resume", "whilly resume --budget-usd 20"],
  options: [planOption(), ...runOptions()],
  trust: "given",
  action: async (client, backlog, options) =>
    watchIfWanted(client, await (await import("../../app/run.ts")).resume(client, backlog, withJsonLines(options))),
};
