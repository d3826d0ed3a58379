import { relative, resolve } from "node:path";
import { Option } from "commander";
import type { Client } from "../../app/client.ts";
import type { RunOptions } from "../../app/run.ts";
import { asTyped } from "../../config/places.ts";
import type { CliCommand, Json } from "../entry.ts";
import { leadingOptions } from "../flags.ts";
import { show } from "../reply.ts";
import { runBacklogs } from "./run.ts";

export const tasksCommand: CliCommand = {
  usage: "tasks <prds...>",
  summary: "derive a backlog from a PRD",
  examples: ["whilly tasks docs/PRD-basket.md", "whilly tasks docs/PRD-basket.md --go --budget-usd 10"],
  options: [new Option("--out <file>", "the backlog (default: .planning/<name>_tasks.json)"), ...leadingOptions()],
  trust: "given",
  async action(client, prds, options) {
    const backlogs: string[] = [];
    for await (const reply of (await import("../../app/planning/tasks.ts")).tasks(client, prds, options)) {
      show(reply, { ...options, aside: options.go });
      backlogs.push(reply.data.backlog);
    }
    return runOrAdvise(client, backlogs, options);
  },
};

/** `backlogs` are from the root. */
export async function runOrAdvise(client: Client, backlogs: string[], options: RunOptions & Json & { go?: boolean }) {
  const root = (await import("../../git/discover.ts")).rootOrHere(client.folder);
  if (options.go)
    return runBacklogs(
      client,
      backlogs.map((path) => relative(".", resolve(root, path))),
      options,
    );
  const typed = backlogs.map((path) => asTyped(root, path));
  const text = `To have it argued against: whilly triz --challenge ${typed[0]}\nTo run it: whilly run ${typed.join(" ")}`;
  return options.json ? undefined : { text };
}
