import { Option } from "commander";
import type { CliCommand } from "../entry.ts";

export const cleanCommand: CliCommand = {
  usage: "clean",
  summary: "remove worktrees and branches that have landed, and list what is kept",
  examples: ["whilly clean --dry-run", "whilly clean", "whilly clean --drop-kept"],
  options: [
    new Option("--dry-run", "only say what would be removed"),
    new Option("--drop-kept", "also drop what agents wrote and did not land, which is kept under refs/whilly/kept"),
  ],
  action: async (client, options) => (await import("../../app/upkeep.ts")).clean(client, options),
};
