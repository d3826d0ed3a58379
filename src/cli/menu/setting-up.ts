import { Option } from "commander";
import { type Entry, json } from "./entry.ts";

export const SETTING_UP: Entry[] = [
  {
    usage: "init",
    summary: "detect the agent and the checks, and write whilly.toml and tasks.json",
    examples: ["whilly init", "whilly init --dry-run", "whilly init --json"],
    options: [new Option("--dry-run", "say what it would write, and write nothing"), json()],
    action: async (options) => (await import("../init.ts")).init(options),
  },
];
