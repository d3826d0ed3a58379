import type { CliCommand } from "../entry.ts";
import { planOption, readingOptions } from "../flags.ts";
import { textOf } from "../input.ts";

export const gateCommand: CliCommand = {
  usage: "gate",
  summary: "see what tasks lack, and answer or overrule the Decision Gate",
  examples: ["whilly gate"],
  commands: [
    {
      usage: "list [backlog]",
      summary: "what the free rules find, and what the gate has refused",
      isDefault: true,
      examples: ["whilly gate list tasks.json --json"],
      options: [planOption(), ...readingOptions()],
      trust: "reads",
      action: async (client, backlog, options) =>
        (await import("../../app/planning/gate.ts")).gateList(client, backlog, options),
    },
    {
      usage: "answer <id> <text...>",
      forTasks: "refused",
      summary: "answer a refused task's question, so that it runs; - reads the text from stdin",
      examples: ['whilly gate answer T-2 "Only the web client"'],
      options: [planOption()],
      action: async (client, id, words, options) =>
        (await import("../../app/steering.ts")).settleGate(client, {
          ...options,
          id,
          text: await textOf(words, "answer"),
        }),
    },
    {
      usage: "overrule <id>",
      forTasks: "refused",
      summary: "run a refused task as it is",
      examples: ["whilly gate overrule T-2"],
      options: [planOption()],
      action: async (client, id, options) =>
        (await import("../../app/steering.ts")).settleGate(client, { ...options, id }),
    },
  ],
};
