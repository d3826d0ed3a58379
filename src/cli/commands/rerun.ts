import { Option } from "commander";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";
import { noteOf } from "../input.ts";

export const rerunCommand: CliCommand = {
  usage: "rerun <id>",
  forTasks: "atRest",
  summary: "run a task again, with fresh attempts",
  examples: ["whilly rerun T-1", "whilly rerun T-1 --from review", 'whilly rerun T-1 --note "Say hello too"'],
  options: [
    new Option("--note <text>", "for its agent, which fixes a landed task forward; - reads it from stdin"),
    new Option("--from <step>", "keep the steps before the one with this id or kind"),
    planOption(),
  ],
  action: async (client, id, options) =>
    (await import("../../app/steering.ts")).rerun(client, { ...options, id, text: await noteOf(options) }),
};
