import { Option } from "commander";
import { type Entry, json } from "./entry.ts";
import { settingOptions } from "./flags.ts";

const repo = () => new Option("--repo", "this project's whilly.toml instead");

const validateProfile = (command: string): Entry => ({
  usage: "validate [profile]",
  summary: "find the faults in a profile",
  examples: [`whilly ${command} validate app.yaml`],
  options: [json()],
  action: async (name, options) => (await import("../profile.ts")).validate(name, options),
});

export const SETTING_UP: Entry[] = [
  {
    usage: "demo",
    summary: "watch a scripted agent do a small project's backlog: no key, no cost",
    examples: ["whilly demo", "whilly demo --into tutorial"],
    options: [new Option("--into <folder>", "only make the project, in this new folder")],
    action: async (options) => (await import("../demo.ts")).demo(options),
  },
  {
    usage: "init",
    summary: "detect the agent and the checks, and write whilly.toml and tasks.json",
    examples: ["whilly init", "whilly init --dry-run", "whilly init --json"],
    options: [
      new Option("--dry-run", "say what it would write, and write nothing"),
      new Option("--pipeline", "also write a Ralph loop, as whiletrue.yaml and an agent file"),
      json(),
    ],
    action: async (options) => (await import("../init.ts")).init(options),
  },
  {
    usage: "trust",
    summary: "let every command run this repository's plugins and programs, and list them",
    examples: ["whilly trust", "whilly trust --dry-run", "whilly trust --revoke"],
    options: [
      new Option("--dry-run", "only say whether it is trusted, and what it names"),
      new Option("--revoke", "take the trust back").conflicts("dryRun"),
      json(),
    ],
    action: async (options) => (await import("../trust/index.ts")).trust(options),
  },
  {
    usage: "completion <shell>",
    summary: "print the script that completes commands, flags and task ids in bash, zsh or fish",
    examples: ["whilly completion bash", "whilly completion fish > ~/.config/fish/completions/whilly.fish"],
    action: async (shell) => (await import("../completion/scripts.ts")).completion(shell),
  },
  {
    usage: "complete [words...]",
    summary: "what the last word could become, for those scripts",
    examples: [],
    action: async (words) => (await import("../completion/candidates.ts")).complete(words),
  },
  {
    usage: "config",
    summary: "show, edit or migrate the settings",
    examples: ["whilly config show"],
    commands: [
      {
        usage: "show",
        summary: "print each setting with its value and origin, and no secret",
        examples: ["whilly config show", "whilly config show --changed --json"],
        options: [new Option("--changed", "leave out what is at its default"), json(), ...settingOptions()],
        action: async (options) => (await import("../config/show.ts")).show(options),
      },
      {
        usage: "path",
        summary: "print the path of your own settings file",
        examples: ["whilly config path"],
        options: [repo(), json()],
        action: async (options) => (await import("../config/edit.ts")).path(options),
      },
      {
        usage: "edit",
        summary: "open your own settings file in $VISUAL or $EDITOR",
        examples: ["whilly config edit", "whilly config edit --repo"],
        options: [repo()],
        action: async (options) => (await import("../config/edit.ts")).edit(options),
      },
      {
        usage: "migrate",
        summary: "move the settings in .env to whilly.toml, and its secrets to the keyring",
        examples: ["whilly config migrate"],
        options: [new Option("--force", "replace what whilly.toml or the keyring holds already")],
        action: async (options) => (await import("../config/migrate.ts")).migrate(options),
      },
    ],
  },
  {
    usage: "profile",
    summary: 'what "done" means for a kind of project',
    examples: ["whilly profile list"],
    commands: [
      {
        usage: "list",
        summary: "list the built-in profiles, and the one in use",
        isDefault: true,
        examples: ["whilly profile list"],
        options: [json()],
        action: async (options) => (await import("../profile.ts")).list(options),
      },
      {
        usage: "show [profile]",
        summary: "print a profile with all that it inherits",
        examples: ["whilly profile show python_backend", "whilly profile show app.yaml --json"],
        options: [json()],
        action: async (name, options) => (await import("../profile.ts")).show(name, options),
      },
      validateProfile("profile"),
    ],
  },
  {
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
        action: async (name, options) => (await import("../profile.ts")).plan(name, options),
      },
    ],
  },
];
