import { chmodSync, cpSync, mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { EXIT, UserError } from "../core/errors.ts";
import { shellWord } from "../core/text.ts";
import { checkGit, startRepository } from "../git/probe.ts";
import { disk } from "../system/disk.ts";
import { start } from "../system/exec.ts";
import { packaged, whillyArgv } from "../system/package.ts";
import { onTerminal, say, warn } from "../terminal/output.ts";

/** Copies the example project, and runs its backlog there just as a user would run their own. */
export async function demo({ into, web }: { into?: string; web?: boolean }): Promise<void> {
  await checkGit(process.cwd());
  if (into && disk.digest(into) !== null) throw new UserError(`${into} is a file. Name a new folder.`);
  if (into && disk.list(into).length > 0) throw new UserError(`${into} is not empty. Name a new folder.`);
  if (into) mkdirSync(into, { recursive: true });
  const top = realpathSync(into ? resolve(into) : mkdtempSync(join(tmpdir(), "whilly-demo-")));
  const project = join(top, "project");
  for (const name of ["project", "answers", "agent.mjs"])
    cpSync(packaged("examples", "demo", name), join(top, name), { recursive: true });
  chmodSync(join(top, "agent.mjs"), 0o755);
  // With this file there, the agent takes its time and asks a question.
  if (into || web || onTerminal()) disk.write(join(top, "watched"), "");
  await startRepository(project, "Start the blog helpers");
  if (into)
    return say(
      `Made a project with a scripted agent: no model, no key, no cost.\nGo there: cd ${shellWord(join(into, "project"))}`,
    );

  warn(`This demo uses a scripted agent: no model, no key, no cost. It works in ${project}`);
  // The user's own WHILLY_* settings could swap the scripted agent for one that costs money.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(WHILLY_(?!TMUX_SOCKET|TEST)|GIT_)/.test(name)),
  );
  async function whilly(...words: string[]): Promise<number> {
    const [node = "", ...args] = whillyArgv(...words);
    return (
      (await start(node, args, { cwd: project, env, extendEnv: false, stdio: "inherit" })).exitCode ?? EXIT.interrupted
    );
  }
  process.exitCode = await whilly(
    "run",
    "tasks.json",
    "--worktree-dir",
    join(top, "worktrees"),
    ...(web ? ["--detach"] : []),
  );
  if (web && process.exitCode === EXIT.ok) {
    // Ctrl-C and a closed terminal are for the server, and the run must not outlive the demo.
    for (const signal of ["SIGINT", "SIGHUP"]) process.on(signal, () => {});
    process.exitCode = await whilly("web", "--port", "0", ...(onTerminal() ? ["--open"] : []));
    await whilly("stop");
  }
  warn(
    `\nThe commands above work in the demo's folder: cd ${shellWord(project)}\nTo see its commits there: git log --oneline --all\nIn a repository of your own: whilly init`,
  );
}
