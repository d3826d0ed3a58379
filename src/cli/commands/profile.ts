import { Option } from "commander";
import type { CliCommand } from "../entry.ts";
import { sayingIfInvalid } from "./validate.ts";

const validateProfile = (command: string): CliCommand => ({
  usage: "validate [profile]",
  summary: "find the faults in a profile",
  examples: [`whilly ${command} validate app.yaml`],
  trust: "needless",
  action: (client, name, options) =>
    sayingIfInvalid(options, async () => (await import("../../app/profiles.ts")).validateProfile(client, name)),
});

export const profileCommand: CliCommand = {
  usage: "profile",
  summary: 'what "done" means for a kind of project',
  examples: ["whilly profile list"],
  commands: [
    {
      usage: "list",
      summary: "list the built-in profiles, and the one in use",
      isDefault: true,
      examples: ["whilly profile list"],
      trust: "needless",
      action: async (client) => (await import("../../app/profiles.ts")).profiles(client),
    },
    {
      usage: "show [profile]",
      summary: "print a profile with all that it inherits",
      examples: ["whilly profile show python_backend", "whilly profile show app.yaml --json"],
      trust: "needless",
      action: async (client, name) => (await import("../../app/profiles.ts")).showProfile(client, name),
    },
    validateProfile("profile"),
  ],
};

export const projectConfigCommand: CliCommand = {
  usage: "project-config",
  summary: "validate a profile, or make a backlog of its steps",
  examples: ["whilly project-config validate app.toml"],
  commands: [
    validateProfile("project-config"),
    {
      usage: "plan [profile]",
      summary: "make a backlog with a task for each of its steps",
      examples: ["whilly project-config plan app.toml --out tasks.json"],
      options: [
        new Option("--out <file>", "write it here instead of printing it"),
        new Option("--force", "replace that file if it exists"),
      ],
      trust: "needless",
      action: async (client, name, options) =>
        (await import("../../app/profiles.ts")).profileBacklog(client, name, options),
    },
  ],
};
