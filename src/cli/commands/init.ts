import { Option } from "commander";
import type { CliCommand } from "../entry.ts";

export const initCommand: CliCommand = {
  usage: "init",
  summary: "detect the agent and the checks, and write whilly.toml and tasks.json",
  examples: ["whilly init", "whilly init --dry-run", "whilly init --json"],
  options: [
    new Option("--dry-run", "say what it would write, and write and run nothing"),
    new Option("--no-trial", "do not try the set-up and checks in the sandbox, and leave it off"),
    new Option("--pipeline", "also write a Ralph loop, as whiletrue.yaml and an agent file"),
  ],
  trust: "reads",
  action: async (client, options) => (await import("../../app/init.ts")).init(client, options),
};
