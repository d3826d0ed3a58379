import type { CliCommand } from "../entry.ts";
import { readingOptions } from "../flags.ts";

export const planCommand: CliCommand = {
  usage: "plan [backlog]",
  summary: "show the tasks and their order; writes nothing",
  examples: ["whilly plan tasks.json", "whilly plan specs/001-shop/tasks.md --unit task"],
  options: [...readingOptions()],
  trust: "reads",
  action: async (client, backlog, options) => (await import("../../app/plan.ts")).plan(client, backlog, options),
};
