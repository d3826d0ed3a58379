import { Option } from "commander";
import { type Entry, json, plan } from "./entry.ts";

export const RECORDS: Entry[] = [
  {
    usage: "logs [id]",
    summary: "show a task's prompt, events and output, or list the tasks",
    examples: ["whilly logs --list", "whilly logs T-1", "whilly logs -f T-1"],
    options: [
      new Option("--list", "list the tasks (default with no id)").conflicts(["follow", "tail"]),
      new Option("-f, --follow", "go on printing until the task or the run ends"),
      new Option("--tail", "the same as --follow"),
      json(),
      plan(),
    ],
    action: async (id, options) => (await import("../logs.ts")).logs(id, options),
  },
  {
    usage: "cost",
    summary: "show the spending by task, agent and model",
    examples: ["whilly cost", "whilly cost --json"],
    options: [json(), plan()],
    action: async (options) => (await import("../cost.ts")).cost(options),
  },
  {
    usage: "history [id]",
    summary: "show what has happened, steers included",
    examples: ["whilly history", "whilly history T-1"],
    options: [json(), plan()],
    action: async (id, options) => (await import("../history.ts")).history(id, options),
  },
  {
    usage: "compliance",
    summary: 'show that "done" held, from the settings, the journal and git',
    examples: ["whilly compliance report"],
    commands: [
      {
        usage: "report",
        summary: "rate each safeguard, and list what landed with its checks and approver",
        examples: ["whilly compliance report", "whilly compliance report --format json --out report.json"],
        options: [
          new Option("--format <format>", "how to write it (default: markdown)").choices(["markdown", "json"]),
          json().conflicts("format"),
          new Option("--out <file>", "write it to this file"),
          new Option("--repo <folder>", "a project other than the one you are in"),
          new Option("--docs <folder>", "compare the settings that its Markdown names with those in force"),
        ],
        action: async (options) => (await import("../compliance.ts")).compliance(options),
      },
    ],
  },
];
