import fs from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { isInside } from "../../config/places.ts";
import { assertDefined } from "../../core/errors.ts";
import { holdsSecret, SECRET_NAME } from "../../core/secrets.ts";
import { disk, orMissing, writePrivate } from "../../system/disk.ts";
import { linkedGitFolder } from "../../system/git-folder.ts";
import { builderOf } from "../../system/walls.ts";
import { copyIfThere, makeOwnGitState } from "../own-state.ts";
import { type GitSetting, LIST_SETTINGS, settingsIn, settingsText } from "../settings-files.ts";
import { BORROWED, type Layout, layoutOf, type Terms, termsOf } from "./layout.ts";
import { gitOutside, sync } from "./sync.ts";

/** These hold logins or lead to them, or describe the person's repository and not the task's. */
const LEFT_OUT =
  /^(credential|https?|url|sendemail|gpg)\.|^extensions\.(refstorage|worktreeconfig)$|^(core\.(worktree|sshcommand|askpass|hookspath)|lfs\.storage|user\.signingkey)$/;

/** whilly signs what lands. */
const OVERRIDES = {
  "core.bare": "false",
  "core.logallrefupdates": "true",
  "core.fsmonitor": "false",
  "gc.auto": "0",
  "maintenance.auto": "false",
  "commit.gpgsign": "false",
  "tag.gpgsign": "false",
};

/** What a worktree that is in use already has in its git folder. */
const CARRIED_OVER = ["HEAD", "index", "MERGE_HEAD", "MERGE_MSG", "logs", "info", "git-crypt", "modules"];

/** Gives a linked worktree a repository of its own, or brings that one's view of the person's branches up to date. */
export async function confine(worktree: string, { command, reads }: Terms): Promise<Layout> {
  const layout = layoutOf(worktree, assertDefined(linkedGitFolder(worktree)));
  const { gitFolder, shared, common, state } = layout;
  const isNew = !fs.existsSync(layout.terms);
  if (isNew) await makeOwnGitState(worktree);
  const git = gitOutside(layout);
  const [listing, refs] = await Promise.all([
    git(LIST_SETTINGS),
    git(["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"]),
  ]);
  const { local, global, named } = settingsFor(worktree, settingsIn(listing));
  fs.mkdirSync(layout.scratch, { recursive: true, mode: 0o700 });
  writePrivate(layout.alternates, `${join(shared, builderOf(command) === "seatbelt" ? "" : BORROWED, "objects")}\n`);
  writePrivate(layout.settings, settingsText(local));
  writePrivate(layout.global, settingsText(global));

  if (isNew) {
    const carry = { recursive: true, preserveTimestamps: true };
    for (const name of CARRIED_OVER) orMissing(() => fs.cpSync(join(gitFolder, name), join(state, name), carry));
    disk.write(join(state, "commondir"), "../..\n");
    disk.write(join(state, "gitdir"), `${join(worktree, ".git")}\n`);
  }
  if (isNew || !fs.existsSync(layout.furnished)) {
    for (const name of ["refs", "hooks", "objects/info"]) fs.mkdirSync(join(common, name), { recursive: true });

    disk.copy(layout.settings, join(common, "config"));
    for (const name of ["HEAD", "shallow"]) orMissing(() => disk.copy(join(shared, name), join(common, name)));
    for (const name of ["hooks", "git-crypt"])
      copyIfThere(join(gitFolder, "whilly-own", "common", name), join(common, name));
    disk.write(layout.furnished, "");
  }
  // A branch that the task has moved is a file of its own, which outranks this list.
  disk.write(join(common, "packed-refs"), refs.out);
  disk.write(layout.terms, JSON.stringify({ command, reads, named }));
  return layout;
}

/** For a clean room: nothing that a command has done to its repository may bear on the next commit's checks. */
export async function renew(layout: Layout): Promise<void> {
  await sync(layout);
  disk.remove(layout.furnished);
  for (const name of disk.list(layout.common)) if (name !== "worktrees") disk.remove(join(layout.common, name));
  await confine(layout.worktree, termsOf(layout));
}

/** `named` are the person's files that those settings lead to. */
function settingsFor(worktree: string, all: GitSetting[]) {
  const pathOf = (key: string) =>
    all.findLast((setting) => setting.key === key)?.value?.replace(/^~(?=\/)/, () => homedir());
  const kept = (scope: RegExp) =>
    all.filter(
      ({ scope: its, key, value }) =>
        scope.test(its) && !LEFT_OUT.test(key) && !SECRET_NAME.test(key) && !holdsLogin(value ?? ""),
    );
  const hooks = pathOf("core.hookspath");
  const hasOwnHooks = hooks && !isAbsolute(hooks) && isInside(worktree, resolve(worktree, hooks));
  const overrides = { ...OVERRIDES, ...(hasOwnHooks && { "core.hookspath": hooks }) };
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
  const files = {
    "core.excludesfile": pathOf("core.excludesfile") ?? join(usual, "ignore"),
    "core.attributesfile": pathOf("core.attributesfile") ?? join(usual, "attributes"),
  };
  const added = Object.entries({ ...overrides, ...files }).map(([key, value]) => ({ key, value }));
  return {
    local: [...kept(/^(local|worktree)$/), ...added],
    global: [...kept(/^global$/).filter(({ key }) => !key.endsWith(".gpgsign"))],
    named: [...Object.values(files), hooks ?? ""].filter(isAbsolute),
  };
}

const holdsLogin = (value: string): boolean => /^https?:\/\/[^/]*@/.test(value) || holdsSecret(value);
