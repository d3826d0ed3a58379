import type { Client, Reply } from "../app/client.ts";
import type { ImportOptions, Saved } from "../app/imports.ts";
import type { RunOptions } from "../app/run.ts";
import { flagOf, KEYS } from "../config/keys/index.ts";
import { asTyped } from "../config/places.ts";
import { listed } from "../core/text.ts";
import { note } from "../terminal/output.ts";
import { runBacklogs } from "./commands/run.ts";
import type { Json } from "./entry.ts";
import { show } from "./reply.ts";

type Options = ImportOptions & RunOptions & Json & { go?: boolean };

export function showImport(client: Client, reply: Reply & { saved: Saved }, options: Options) {
  show(reply, { ...options, aside: options.go || options.yes });
  return runIfWanted(client, reply.saved, options);
}

/** Runs the backlog with `--go` or `--yes`. Otherwise it asks on a terminal, and elsewhere says how to. */
export async function runIfWanted(client: Client, { path, typed, open }: Saved, options: Options) {
  if (options.dryRun || open === 0) return;
  if (options.go || options.yes || (await client.prompt?.agreesTo(`Run ${path} now?`)))
    return runBacklogs(client, [typed], options);
  const unused = KEYS.filter((key) => key in options.flags).flatMap((key) => flagOf(key) ?? []);
  if (unused.length > 0) note(`nothing is run now, so give ${listed(unused)} to the run.`);
  return options.json ? undefined : { text: `To run it: whilly run ${asTyped(".", typed)}` };
}
