// Copies one profile's example to a scratch repository and runs its backlog there: node examples/profiles/run.js NAME
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const here = import.meta.dirname;
const whilly = join(here, "..", "..", "bin", "whilly.js");
const names = fs.readdirSync(here).filter((entry) => fs.existsSync(join(here, entry, "project")));
const [name, ...options] = process.argv.slice(2);
if (!names.includes(name)) {
  console.error(`Name an example: ${names.join(", ")}`);
  process.exit(2);
}

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), `whilly-${name}-`)));
const project = join(scratch, "project");
fs.cpSync(join(here, name), scratch, { recursive: true });
fs.cpSync(join(here, "agent.mjs"), join(scratch, "agent.mjs"));
fs.chmodSync(join(scratch, "agent.mjs"), 0o755);

// The user's own WHILLY_* settings could swap the scripted agent for one that costs money.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([key]) => !/^(WHILLY_(?!TMUX_SOCKET|TEST)|GIT_)/.test(key)),
);
const git = (...args) => execFileSync("git", args, { cwd: project, env });
git("init", "--quiet", "--initial-branch=main");
git("config", "user.name", "whilly example");
git("config", "user.email", "example@example.com");
git("add", "--all");
git("commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message", "Start the example");

console.error(`A scripted agent makes a mistake, a check catches it, and the agent mends it. It works in ${project}`);
const args = [whilly, "run", "tasks.json", "--worktree-dir", join(scratch, "worktrees"), ...options];
const { status } = spawnSync(process.execPath, args, { cwd: project, env, stdio: "inherit" });
console.error(`\nTo see each check's verdict: grep verification ${project}/whilly_logs/whilly_events.jsonl`);
process.exitCode = status ?? 1;
