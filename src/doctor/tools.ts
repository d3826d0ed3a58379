import { attempt } from "../core/errors.ts";
import { versionAtLeast } from "../core/text.ts";
import { WITHOUT_GIT } from "../git/discover.ts";
import { checkFolderSize } from "../git/folder-files.ts";
import { OLDEST_GIT } from "../git/probe.ts";
import { tmuxVersion } from "../hosts/describe.ts";
import { checkTmux } from "../hosts/tmux.ts";
import { findProgram } from "../system/exec.ts";
import { isRepository } from "../system/git-folder.ts";
import { readPackaged, version } from "../system/package.ts";
import type { DoctorContext } from "./context.ts";
import { type Finding, finding, ok, warning } from "./note.ts";

const install = (name: string) => `${process.platform === "darwin" ? "brew" : "sudo apt"} install ${name}`;

export async function examineTools(context: DoctorContext): Promise<Finding[]> {
  return [node(), ...(await git(context)), await terminals(context)];
}

function node(): Finding {
  const oldest = (JSON.parse(readPackaged("package.json")) as { engines: { node: string } }).engines.node;
  if (versionAtLeast(process.version, oldest)) return ok("node", `whilly ${version()} on Node ${process.version}`);
  return finding("node_too_old", `Node ${process.version} is too old; whilly needs ${oldest}.`, "nvm install --lts");
}

async function git(context: DoctorContext): Promise<Finding[]> {
  const { isolationMode, project } = context;
  const { version, identity } = context.git;
  if (version === null) return [finding("git_missing", "git was not found on PATH.", install("git"))];
  const introduce = 'git config --global user.name "Your Name" && git config --global user.email you@example.com';
  const age = versionAtLeast(version, OLDEST_GIT)
    ? ok("git", version)
    : finding("git_too_old", `${version} is too old; whilly needs ${OLDEST_GIT}.`, install("git"));
  if (isolationMode instanceof Error)
    return [age, finding("isolation_changed", isolationMode.message, "whilly status")];
  if (isolationMode.isPrivate) {
    const fault = project instanceof Error ? undefined : await attempt(() => checkFolderSize(project.places));
    const text = `With isolation = "${isolationMode.isolation}" the history is kept in .whilly/git`;
    return [age, fault ? finding("folder_unfit", fault.message, "du -sh -- *") : ok("private_history", text)];
  }
  return [
    age,
    identity
      ? ok("identity", `Commits are made as ${identity}`)
      : finding("no_identity", "git has no identity to commit with.", introduce),
    ...repository(context),
  ];
}

function repository({ root, git: { unborn, refusal, inTheWay } }: DoctorContext): Finding[] {
  const commit = "git add -A && git commit -m Start";
  if (!isRepository(root)) {
    const text = `${root} is not in a git repository. Go to your project, or make one here. ${WITHOUT_GIT}`;
    return [finding("no_repository", text, `git init && ${commit}`)];
  }
  if (refusal !== null) return [finding("repository_broken", `git cannot use ${root}: ${refusal}`, "git status")];
  if (unborn) return [finding("no_commit", "There is no commit yet, and tasks start from one.", commit)];
  if (!inTheWay) return [];
  const text = "A branch named whilly is in the way of whilly's own branches.";
  return [finding("branch_in_the_way", text, "git branch -m whilly whilly-old")];
}

async function terminals({ root, project }: DoctorContext): Promise<Finding> {
  const wanted = project instanceof Error || project.settings.use_tmux;
  if (wanted && findProgram("tmux", root)) {
    const fault = await attempt(checkTmux);
    return fault ? finding("tmux_unusable", fault.message, install("tmux")) : ok("tmux", await tmuxVersion());
  }
  const pty = await attempt(async () => (await import("../hosts/pty-host.ts")).loadPty());
  if (pty instanceof Error) return finding("no_terminals", pty.message, install("tmux"));
  if (!wanted) return ok("node_pty", "node-pty, since use_tmux is off");
  const text = "tmux was not found, so agents run under node-pty: with no panes, and only as long as the controller.";
  return warning("tmux_missing", text, install("tmux"));
}
