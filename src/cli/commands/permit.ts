import { Option } from "commander";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";
import { noteOf } from "../input.ts";

const request = () => new Option("--request <request>", "the one that you read; any other is refused");

export const permitCommand: CliCommand = {
  usage: "permit <id>",
  forTasks: "asking",
  summary: "give a task's agent the permission that it asks for",
  examples: ["whilly permit T-1", "whilly permit T-1 --always"],
  options: [new Option("--always", "also add the command to allow in whilly.toml"), request(), planOption()],
  action: async (client, id, options) => (await import("../../app/permits.ts")).permit(client, { ...options, id }),
};

export const denyCommand: CliCommand = {
  usage: "deny <id>",
  forTasks: "asking",
  summary: "refuse it that permission; the agent goes on without",
  examples: ['whilly deny T-1 --note "Use the vendored copy"'],
  options: [new Option("--note <text>", "for its agent; - reads it from stdin"), request(), planOption()],
  action: async (client, id, options) =>
    (await import("../../app/permits.ts")).deny(client, { ...options, id, note: await noteOf(options) }),
};
