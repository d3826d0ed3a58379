import { Option } from "commander";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const tryCommand: CliCommand = {
  usage: "try [id]",
  summary: "run the dev command, or a shell, in a set-up copy of the landed tree or a task's",
  examples: ["whilly try", "whilly try T-1", "whilly try T-1 --shell"],
  options: [
    new Option("--shell", "open a shell, even if dev is set or the set-up fails"),
    new Option("--own-window").hideHelp(),
    planOption(),
  ],
  trust: "given",
  plain: true,
  action: async (client, id, options) => (await import("../tryout.ts")).tryIt(client, id, options),
};
