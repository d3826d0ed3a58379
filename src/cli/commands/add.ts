import type { CliCommand } from "../entry.ts";
import { planOption, repeatable } from "../flags.ts";
import { textOf } from "../input.ts";

export const addCommand: CliCommand = {
  usage: "add <text...>",
  summary: "add a task to the backlog; - reads it from stdin",
  examples: ['whilly add "Document the /health endpoint" --after T-1'],
  options: [repeatable("--after <id>", "a task that must land first"), planOption()],
  async action(client, words, options) {
    const after = (options.after ?? []).flatMap((ids: string) => ids.split(",").map((id) => id.trim()));
    return (await import("../../app/upkeep.ts")).add(client, { ...options, after, text: await textOf(words, "task") });
  },
};
