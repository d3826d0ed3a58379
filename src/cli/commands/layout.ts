import { Option } from "commander";
import type { CliCommand } from "../entry.ts";

export const layoutCommand: CliCommand = {
  usage: "layout [name]",
  summary: "list the layouts, or switch the session to one",
  examples: ["whilly layout", "whilly layout focus"],
  options: [new Option("--next", "switch to the one after the present one")],
  trust: "needless",
  action: async (client, name, options) => (await import("../../app/layout.ts")).layout(client, { ...options, name }),
};
