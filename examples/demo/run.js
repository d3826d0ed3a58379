// Copies the example project to a scratch folder and runs its backlog there, just as a user would run their own.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const here = import.meta.dirname;
const whilly = join(here, "..", "..", "bin", "whilly.js");
const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "whilly-demo-")));
const project = join(scratch, "project");
const watched = process.stdin.isTTY && process.stdout.isTTY;

for (const name of ["project", "answers", "agent.mjs"])
  fs.cpSync(join(here, name), join(scratch, name), { recursive: true });
fs.chmodSync(join(scratch, "agent.mjs"), 0o755);

// The user's own WHILLY_* settings could swap the scripted agent for one that costs money.
const inherited = Object.entries(process.env).filter(([name]) => !/^(WHILLY_(?!TMUX_SOCKET|TEST)|GIT_)/.test(name));
const env = { ...Object.fromEntries(inherited), DEMO_WATCHED: watched ? "1" : "" };
const git = (...args) => execFileSync("git", args, { cwd: project, env, encoding: "utf8" });
git("init", "--quiet", "--initial-branch=main");
git("config", "user.name", "whilly demo");
git("config", "user.email", "demo@example.com");
git("add", "--all");
git("commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message", "Start the blog helpers");

console.error(`This demo uses a scripted agent: no model, no key, no cost. It works in ${project}`);
const args = [whilly, "run", "tasks.json", "--worktree-dir", join(scratch, "worktrees")];
const { status } = spawnSync(process.execPath, args, { cwd: project, env, stdio: "inherit" });
console.error(`\nTo look around: cd ${project} && git log --oneline --all`);
console.error(`There, the whilly command is: node ${whilly}`);
process.exitCode = status ?? 1;
