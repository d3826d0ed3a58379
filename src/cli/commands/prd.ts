import { Option } from "commander";
import type { Client } from "../../app/client.ts";
import type { PrdOptions } from "../../app/planning/prd.ts";
import type { RunOptions } from "../../app/run.ts";
import type { CliCommand, Json } from "../entry.ts";
import { leadingOptions } from "../flags.ts";
import { textOf } from "../input.ts";
import { show } from "../reply.ts";
import { runOrAdvise } from "./tasks.ts";

export const prdCommand: CliCommand = {
  usage: "prd [idea...]",
  summary: "have the agent write a PRD for an idea, or with none interview you for it",
  examples: ['whilly prd "Let shoppers save a basket"', "whilly prd", 'whilly prd "Export to CSV" --go'],
  options: [
    new Option("--from <file>", "take the idea from this file"),
    new Option("--slug <name>", "write docs/PRD-<name>.md (default: from the idea)"),
    new Option("--out <file>", "write this file"),
    new Option("--tasks", "also derive its tasks"),
    ...leadingOptions(),
  ],
  trust: "given",
  action: async (client, words: string[], options) =>
    writePrd(client, words.length > 0 ? await textOf(words, "idea") : null, options),
};

export async function writePrd(client: Client, idea: string | null, options: PrdOptions & RunOptions & Json) {
  const reply = await (await import("../../app/planning/prd.ts")).prd(client, idea, options);
  show(reply, { ...options, aside: options.go });
  return reply.data.plan ? runOrAdvise(client, [reply.data.plan.backlog], options) : undefined;
}
