import { randomUUID } from "node:crypto";
import { cpSync, existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CACHES } from "../core/caches.ts";
import { FOLDER_BRANCH, type Folder } from "../ports/folder.ts";
import type { Git } from "../ports/git.ts";
import { disk, orMissing } from "../system/disk.ts";
import { isRepository } from "../system/git-folder.ts";
import { folderFiles } from "./folder-files.ts";
import { tasksNamedUnder } from "./history.ts";
import { refOf } from "./refs.ts";
import { openGit } from "./repository.ts";
import { asInput, entries, gitRunner, line, type RunGit } from "./run.ts";
import { treeChanges, writeChange } from "./write-back.ts";

type Env = Record<string, string>;

/** Where the history goes when the user has no repository, or whilly is to leave theirs alone. */
export const privateRepository = (root: string): string => join(root, ".whilly", "git");

/** The paths that no snapshot holds. They are kept here for the clients, whose settings may not be the run's. */
const skippedFile = (root: string) => join(privateRepository(root), "whilly-skipped");

export const isPrivateCommit = async (root: string, commit: string): Promise<boolean> =>
  existsSync(privateRepository(root)) && openPrivateGit(root).hasCommit(commit);

export async function makePrivateRepository(root: string, skipped: string[], env: Env): Promise<void> {
  const folder = privateRepository(root);
  disk.write(skippedFile(root), asInput(skipped));
  const attributes = join(folder, "info", "attributes");
  if (existsSync(attributes)) return;
  const git = gitRunner(env);
  await git(folder, ["init", "--quiet", "--bare", "--template=", `--initial-branch=${FOLDER_BRANCH}`]);
  const settings = { "user.name": "whilly", "user.email": "whilly@localhost", "commit.gpgSign": "false" };
  for (const setting of Object.entries(settings)) await git(folder, ["config", "--file=config", ...setting]);
  disk.write(join(folder, "info", "exclude"), `${CACHES.join("\n")}\n`);
  // Files go in and come out byte for byte. Written last, this also says that the repository is whole.
  disk.write(attributes, "* -text -filter -ident -working-tree-encoding\n");
}

/** Commands in the user's folder go to the private repository. A task's copy finds it by its own `.git` file. */
const inFolder = (root: string): Env => ({ GIT_DIR: privateRepository(root), GIT_WORK_TREE: root });

const privateRunner = (root: string, env: Env): RunGit => gitRunner({ ...env, ...inFolder(root) });

export function openPrivateGit(root: string, env: Env = {}): Git {
  const own = openGit(root, env);
  return {
    ...openGit(root, env, inFolder(root)),
    tasksUnder: (plan, commit) => tasksNamedUnder(privateRepository(root), plan, [commit]),
    // These are about what the user's own git may have put back.
    committedText: own.committedText,
    gitVersion: (path) => own.gitVersion(path),
  };
}

export function openFolder(root: string, env: Env = {}): Folder {
  const skipped = (disk.read(skippedFile(root)) ?? "").split("\0").filter(Boolean);
  const gitFolder = privateRepository(root);
  const git = privateRunner(root, env);
  const own = openGit(root, env);

  /** `whilly diff` takes snapshots beside the controller's, so each works on an index of its own. */
  async function withIndex<T>(body: (git: RunGit, index: string) => Promise<T>): Promise<T> {
    const index = join(gitFolder, `index-${randomUUID()}`);
    try {
      return await body(privateRunner(root, { ...env, GIT_INDEX_FILE: index }), index);
    } finally {
      rmSync(index, { force: true });
    }
  }

  return {
    snapshot: (without) =>
      withIndex(async (git, index) => {
        // The last index spares reading the unchanged files. Its own age tells git which entries to distrust.
        const last = join(gitFolder, "index");
        orMissing(() => cpSync(last, index, { preserveTimestamps: true }));
        const [files, known] = await Promise.all([
          folderFiles(root, gitFolder, skipped),
          git(root, ["ls-files", "-z"]).then(entries),
        ]);
        for (const path of without) files.delete(path);
        const update = (flags: string[], paths: string[]) =>
          git(root, ["update-index", "--no-split-index", ...flags, "-z", "--stdin"], { input: asInput(paths) });
        const gone = known.filter((path) => !files.has(path));
        if (gone.length > 0) await update(["--force-remove"], gone);
        await update(["--add", "--remove", "--replace"], [...files.keys()]);
        const tree = line(await git(root, ["write-tree"]));
        orMissing(() => renameSync(index, last));
        return tree;
      }),

    changes: async (from, to) =>
      (await treeChanges(git, root, from, to)).map(({ path, before }) => ({ path, added: before === null })),

    mark: async (commit) => void (await git(root, ["update-ref", "-m", "whilly", refOf(FOLDER_BRANCH), commit])),

    write: (from, to, { refill }) => withIndex((git) => writeChange(git, root, from, to, refill)),

    ownHead: async () => (isRepository(root) ? own.tip(null) : null),
  };
}
