import fs from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { isInside } from "../config/places.ts";
import { assertDefined, Halt } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { shortHash } from "../core/names.ts";
import { disk, orMissing, withFolder, writePrivate } from "../system/disk.ts";
import { linkedGitFolder } from "../system/git-folder.ts";
import { packaged } from "../system/package.ts";
import type { RunGit } from "./run.ts";
import { asInput, gitRunner, line } from "./run.ts";
import { type GitSetting, LIST_SETTINGS, settingsIn, settingsText } from "./settings-files.ts";

// The worktrees of a repository share its settings, hooks and stash. Each of whilly's gets a copy of the first two and
// an empty stash, in `whilly-own` in its git folder, and `bin/private-git/git` has git use those.

/** What git keeps in the folder that all worktrees share, and must go on finding there. */
const SHARED = ["HEAD", "objects", "refs", "reftable", "packed-refs", "logs", "worktrees", "shallow"];

const NO_LINKS = ["EPERM", "ENOTSUP", "ENOSYS"];

const writeSettings = (file: string, settings: Pick<GitSetting, "key" | "value">[]): void =>
  writePrivate(file, settingsText(settings));

function ownFolder(worktree: string): string | null {
  const gitFolder = linkedGitFolder(worktree);
  return gitFolder && join(gitFolder, "whilly-own");
}

/** The variables with which programs in this worktree use its own git state. */
export function ownGitVariables(worktree: string, path: string): Record<string, string> {
  const own = ownFolder(worktree);
  if (!own || !fs.existsSync(own)) return {};
  return {
    PATH: `${packaged("bin", "private-git")}:${path}`,
    // This installer writes into the shared git folder by itself.
    SKIP_INSTALL_SIMPLE_GIT_HOOKS: "1",
    ...(!process.env.BASH_ENV && { BASH_ENV: packaged("bin", "private-git", "after-login.sh") }),
    WHILLY_OWN_GITCONFIG: join(own, "global"),
    WHILLY_OWN_GITCONFIG_FOR: `${process.env.HOME ?? ""}:${process.env.GIT_CONFIG_GLOBAL ?? ""}`,
  };
}

/** A confined worktree has a whole repository of its own, and needs none of those. */
export function withoutOwnGit({ PATH, BASH_ENV, ...others }: Record<string, string>): Record<string, string> {
  const wrapper = packaged("bin", "private-git");
  return {
    ...Object.fromEntries(Object.entries(others).filter(([name]) => !name.startsWith("WHILLY_OWN_GITCONFIG"))),
    ...(PATH && { PATH: PATH.replace(`${wrapper}:`, "") }),
    ...(BASH_ENV && !BASH_ENV.startsWith(wrapper) && { BASH_ENV }),
  };
}

/** The entries of the worktree's own stash. */
export function privateStash(worktree: string): Sha[] {
  const own = ownFolder(worktree);
  const log = own && disk.read(join(own, "stash", "logs", "refs", "stash"));
  return [...(log ?? "").matchAll(/^\w+ (\w+) /gm)].map(([, commit = ""]) => commit);
}

let programsFolder: string | undefined;

/** The repository has moved, and the links in the worktree's own state lead nowhere. Its stash is kept. */
export async function remakeOwnGitState(worktree: string): Promise<void> {
  const own = ownFolder(worktree);
  if (!own || !fs.existsSync(own)) return;
  fs.renameSync(own, `${own}-moved`);
  await makeOwnGitState(worktree);
  for (const name of ["refs", "logs"]) copyIfThere(join(`${own}-moved`, "stash", name), join(own, "stash", name));
  disk.remove(`${own}-moved`);
}

/**
 * Has git take these files as they are stored, which is against their attributes for line ends or filters. Otherwise
 * each looks changed in a fresh checkout, until its time is older than the index's.
 */
export async function takeAsStored(git: RunGit, worktree: string, paths: string[]): Promise<void> {
  await makeOwnGitState(worktree);
  const common = join(assertDefined(ownFolder(worktree)), "common");
  const pattern = (path: string) => JSON.stringify(`/${path.replace(/[*?[\\]/g, "\\$&")}`);
  const rules = paths.map((path) => `\n${pattern(path)} -text -filter -ident -working-tree-encoding`);
  fs.appendFileSync(withFolder(join(common, "info", "attributes")), `${rules.join("")}\n`);
  const given = { env: { GIT_COMMON_DIR: common }, input: asInput(paths) };
  for (const path of paths) fs.rmSync(join(worktree, path), { force: true });
  await git(worktree, ["checkout-index", "--force", "-z", "--stdin"], given);
  const earlier = new Date(Date.now() - 10_000);
  for (const path of paths) fs.lutimesSync(join(worktree, path), earlier, earlier);
  await git(worktree, ["update-index", "-z", "--stdin"], given);
}

/** Does nothing for a worktree that has it already, or a folder that is no worktree. */
export async function makeOwnGitState(worktree: string): Promise<void> {
  const own = ownFolder(worktree);
  if (!own || fs.existsSync(own)) return;
  const git = gitRunner();
  // A worktree's git folder is `worktrees/NAME` in the shared one.
  const shared = resolve(own, "..", "..", "..");
  programsFolder ??= line(await git(worktree, ["--exec-path"]));
  const settings = settingsIn(await git(worktree, LIST_SETTINGS));
  const inForce = (key: string) => settings.findLast((setting) => setting.key === key)?.value;
  const draft = fs.mkdtempSync(`${own}-`);
  const common = join(draft, "common");
  fs.mkdirSync(join(common, "hooks"), { recursive: true });
  try {
    for (const name of SHARED) fs.symlinkSync(join(shared, name), join(common, name));
  } catch (error) {
    disk.remove(draft);
    if (!NO_LINKS.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    throw new Halt(
      `The disk that holds ${shared} has no symbolic links, which whilly's worktrees need. ` +
        "Move the project to a disk that has them.",
    );
  }
  copyIfThere(join(shared, "info"), join(common, "info"));
  copyIfThere(join(shared, "git-crypt"), join(common, "git-crypt"));

  const hooksPath = inForce("core.hookspath")?.replace(/^~(?=\/)/, () => process.env.HOME ?? "~");
  const hasOwnHooks = hooksPath && !isAbsolute(hooksPath) && isInside(worktree, resolve(worktree, hooksPath));
  if (!hasOwnHooks)
    copyIfThere(hooksPath ? resolve(worktree, hooksPath) : join(shared, "hooks"), join(common, "hooks"));
  const overrides = {
    "core.bare": "false",
    ...(hooksPath && !hasOwnHooks && { "core.hookspath": join(own, "common", "hooks") }),
    "lfs.storage": resolve(shared, inForce("lfs.storage") ?? "lfs"),
    // Seen from here, some of the person's objects could look unused.
    "gc.auto": "0",
    "maintenance.auto": "false",
    // It would start a daemon for each worktree.
    "core.fsmonitor": "false",
  };
  const local = settings.filter(
    ({ scope, key }) => scope === "local" && !(key in overrides) && key !== "core.worktree",
  );
  const added = Object.entries(overrides).map(([key, value]) => ({ key, value }));
  writeSettings(join(common, "config"), [...local, ...added]);
  writeSettings(
    join(draft, "global"),
    settings.filter(({ scope }) => scope === "global"),
  );

  // A repository of its own with the same objects, since git keeps a stash only under the shared name refs/stash.
  const stash = join(draft, "stash");
  fs.mkdirSync(join(stash, "refs"), { recursive: true });
  for (const name of ["objects", "info", "shallow"]) fs.symlinkSync(join("..", "common", name), join(stash, name));
  const format = local.filter(({ key }) => /^(core\.repositoryformatversion|extensions\.objectformat)$/.test(key));
  writeSettings(join(stash, "config"), [...format, { key: "include.path", value: "../common/config" }]);
  fs.symlinkSync(wrappedPrograms(shared, programsFolder), join(draft, "programs"));
  moveUnlessThere(draft, own);
}

/** git puts its own programs first on the PATH of hooks and aliases. In this copy of them, `git` is whilly's. */
function wrappedPrograms(shared: string, programs: string): string {
  const wrapper = packaged("bin", "private-git", "git");
  const names = disk.list(programs).filter((name) => name !== "git");
  const folder = join(shared, "whilly", `programs-${shortHash([programs, wrapper, ...names].join("\n"))}`);
  if (fs.existsSync(folder)) return folder;
  fs.mkdirSync(join(shared, "whilly"), { recursive: true });
  const draft = fs.mkdtempSync(`${folder}-`);
  for (const name of names) fs.symlinkSync(join(programs, name), join(draft, name));
  fs.symlinkSync(wrapper, join(draft, "git"));
  moveUnlessThere(draft, folder);
  return folder;
}

function moveUnlessThere(draft: string, folder: string): void {
  if (fs.existsSync(folder)) disk.remove(draft);
  else fs.renameSync(draft, folder);
}

/** Links are followed, so that nothing is written through one. */
export function copyIfThere(from: string, to: string): void {
  for (const name of disk.list(from)) {
    if (name.endsWith(".sample")) continue;
    orMissing(() => fs.cpSync(join(from, name), join(to, name), { recursive: true, dereference: true }));
  }
}
