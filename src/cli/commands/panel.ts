import { Option } from "commander";
import type { CliCommand } from "../entry.ts";

export const panelCommand: CliCommand = {
  usage: "panel",
  summary: "show the control panel in this terminal",
  examples: ["whilly panel"],
  options: [new Option("--stage").hideHelp()],
  trust: "inspects",
  plain: true,
  action: async (client, options) => (await import("../session.ts")).openPanel(client, options),
};
