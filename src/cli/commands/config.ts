import { Option } from "commander";
import type { CliCommand } from "../entry.ts";
import { settingOptions } from "../flags.ts";

const repo = () => new Option("--repo", "this project's whilly.toml instead");

export const configCommand: CliCommand = {
  usage: "config",
  summary: "show, edit or migrate the settings",
  examples: ["whilly config show"],
  commands: [
    {
      usage: "show",
      summary: "print each setting with its value and origin, and no secret",
      examples: ["whilly config show", "whilly config show --changed --json"],
      options: [new Option("--changed", "leave out what is at its default"), ...settingOptions()],
      trust: "needless",
      action: async (client, options) => (await import("../../app/settings.ts")).showSettings(client, options),
    },
    {
      usage: "path",
      summary: "print the path of your own settings file",
      examples: ["whilly config path"],
      options: [repo()],
      trust: "needless",
      action: async (client, options) => (await import("../../app/settings-file.ts")).settingsFile(client, options),
    },
    {
      usage: "edit",
      summary: "open your own settings file in $VISUAL or $EDITOR",
      examples: ["whilly config edit", "whilly config edit --repo"],
      options: [repo()],
      trust: "needless",
      plain: true,
      action: async (client, options) => (await import("../../app/settings-file.ts")).editSettings(client, options),
    },
    {
      usage: "migrate",
      summary: "move the settings in .env to whilly.toml, and its secrets to the keyring",
      examples: ["whilly config migrate"],
      options: [new Option("--force", "replace what whilly.toml or the keyring holds already")],
      trust: "needless",
      action: async (client, options) => (await import("../../app/settings-file.ts")).migrateSettings(client, options),
    },
  ],
};
