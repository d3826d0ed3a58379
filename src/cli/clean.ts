import { ask, here } from "./ask.ts";
import { say, sayJson } from "./output.ts";

export async function clean({ dryRun = false, json = false }: { dryRun?: boolean; json?: boolean }): Promise<void> {
  const at = here();
  // Taking the lock would make `.whilly`.
  if (at.state.seq === 0) {
    if (json) return sayJson({ dry_run: dryRun, removed: [], kept: [] });
    return say("Nothing has run in this repository, so there is nothing to clean. whilly doctor lists any leftovers.");
  }
  await ask(at, { type: "clean", dryRun }, { json });
}
