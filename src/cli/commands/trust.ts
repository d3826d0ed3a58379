import { Option } from "commander";
import type { CliCommand } from "../entry.ts";

export const trustCommand: CliCommand = {
  usage: "trust",
  summary: "let every command run this repository's plugins and programs, and list them",
  examples: ["whilly trust", "whilly trust --dry-run", "whilly trust --revoke"],
  options: [
    new Option("--dry-run", "only say whether it is trusted, and what it names"),
    new Option("--revoke", "take the trust back").conflicts("dryRun"),
  ],
  trust: "needless",
  action: async (client, options) => (await import("../../app/trust.ts")).trust(client, options),
};
