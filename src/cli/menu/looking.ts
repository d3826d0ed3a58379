import { Option } from "commander";
import { type Entry, json, plan } from "./entry.ts";
import { readingOptions, settingOptions } from "./flags.ts";

export const LOOKING: Entry[] = [
  {
    usage: "status",
    summary: "show where each task stands",
    examples: ["whilly status", "whilly status --json"],
    options: [json(), plan()],
    action: async (options) => (await import("../status.ts")).status(options),
  },
  {
    usage: "plan [backlog]",
    summary: "show the tasks and their order; writes nothing",
    examples: ["whilly plan tasks.json", "whilly plan specs/001-shop/tasks.md --unit task"],
    options: [json(), ...readingOptions()],
    action: async (backlog, options) => (await import("../plan.ts")).plan(backlog, options),
  },
  {
    usage: "validate [backlog]",
    summary: "find whatever would stop a run",
    examples: ["whilly validate tasks.json"],
    options: [json(), ...settingOptions()],
    action: async (backlog, options) => (await import("../validate.ts")).validate(backlog, options),
  },
  {
    usage: "replay [id]",
    summary: "walk the recorded steps again, doing nothing",
    examples: ["whilly replay", "whilly replay T-1 --json"],
    options: [json(), plan()],
    action: async (id, options) => (await import("../replay.ts")).replay(id, options),
  },
  {
    usage: "diff <id>",
    summary: "show a task's change, landed or not",
    examples: ["whilly diff T-1", "whilly diff T-1 --json"],
    options: [json(), plan()],
    action: async (id, options) => (await import("../diff.ts")).diff(id, options),
  },
  {
    usage: "try [id]",
    summary: "run the dev command, or a shell, in a set-up copy of the landed tree or a task's",
    examples: ["whilly try", "whilly try T-1", "whilly try T-1 --shell"],
    options: [
      new Option("--shell", "open a shell, even if dev is set or the set-up fails"),
      new Option("--own-window").hideHelp(),
      plan(),
    ],
    action: async (id, options) => (await import("../try.ts")).tryIt(id, options),
  },
];
