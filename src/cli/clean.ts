import { placesOf } from "../config/places.ts";
import { settingsForViewers } from "../config/settings.ts";
import { reportOn } from "../controller/cleaning/index.ts";
import { cleanKeptWork } from "../controller/cleaning/kept.ts";
import { cleanScratchCopies } from "../controller/cleaning/scratch.ts";
import { openGit } from "../git/repository.ts";
import { isRepository } from "../system/git-folder.ts";
import { say, sayJson } from "../terminal/output.ts";
import { ask, requirePerson } from "./ask.ts";
import { here } from "./here.ts";

export async function clean({
  dryRun = false,
  dropKept = false,
  json = false,
}: {
  dryRun?: boolean;
  dropKept?: boolean;
  json?: boolean;
}): Promise<void> {
  const at = here();
  // Taking the lock would make `.whilly`.
  if (at.state.seq === 0) {
    if (dropKept) requirePerson("What to remove");
    const copies = [
      ...(await cleanScratchCopies(placesOf(at.root, settingsForViewers(at.root, {})), dryRun)),
      ...(isRepository(at.root) ? await cleanKeptWork(openGit(at.root), { dryRun, dropKept }) : []),
    ];
    const { text, data } = reportOn(copies, dryRun);
    if (json) return sayJson(data);
    if (copies.length > 0) return say(text);
    return say("Nothing has run in this repository, so there is nothing to clean. whilly doctor lists any leftovers.");
  }
  await ask(at, { type: "clean", dryRun, dropKept }, { json });
}
