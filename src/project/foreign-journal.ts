import { existsSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import { isInside, ownFiles } from "../config/places.ts";
import { isTrusted } from "../controller/trust/index.ts";
import { orIfBadInput } from "../core/errors.ts";
import { emptyState, type State } from "../core/state.ts";
import { findRoot } from "../git/discover.ts";
import { privateRepository } from "../git/private.ts";
import { isRunning, readState } from "../journal/reader.ts";
import { disk } from "../system/disk.ts";
import { NeedsTrust } from "./untrusted.ts";

// A clone can ship `.whilly/`. A journal holds command lines and paths, and a git folder's settings name programs.

/** Throws before a command would act on the plans in the journal of an untrusted repository. */
export const requireOwnJournal = (folder: string): void =>
  refuseIf(folder, (_, { run, plans, workspaces, terminals, conversations }) =>
    Boolean(run || plans.size + workspaces.size + terminals.size + conversations.size > 0),
  );

/** Throws before a command would run git in a folder that an untrusted repository may have brought along. */
export const requireOwnGitFolders = (folder: string): void =>
  refuseIf(folder, (root, { workspaces }) => [...workspaces.values()].some(({ path }) => mayBeShipped(root, path)));

function refuseIf(folder: string, isRisky: (root: string, state: State) => boolean): void {
  const root = existsSync(folder) ? findRoot(folder) : null;
  if (!root || isTrusted(root)) return;
  const { own, journal } = ownFiles(root);
  // A journal that is emptied or damaged is for the command to report.
  const state = disk.size(journal) > 0 ? orIfBadInput(() => readState(root), emptyState()) : emptyState();
  if (!existsSync(privateRepository(root)) && !isRisky(root, state)) return;
  // Only a live process holds the lock, so the person has started this run, and must be able to stop it.
  if (isRunning(root, state)) return;
  throw new NeedsTrust(
    `This repository is not trusted yet, and ${own} holds a run that can make this command start programs. ` +
      "If that run is yours: whilly trust. If it came with the repository, delete the folder.",
  );
}

const mayBeShipped = (root: string, path: string): boolean =>
  !isAbsolute(path) || (existsSync(path) && isInside(root, realpathSync(path)));
