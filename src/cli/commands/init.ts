import { Option } from "commander";
import type { CliCommand } from "../entry.ts";

export const initCommand: CliCommand = {
  usage: "init",
  summary: "detect the agent and the checks, and write whilly.toml and tasks.json",
  examples: ["whilly init", "whilly init --dry-run", "whilly init --json"],
  options: [
    new Option("--dry-run", "say what it would write, and write nothing"),
    new Option("--pipeline", "also write a Ralph loop, as whiletrue.yaml and an agent file"),
  ],
  trust: "needless",
  action: async (client, options) => (await import("../../app/init.ts")).init(client, options),
};
