import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { randomFrom } from "../simulation/time.ts";
import { gitStateOf } from "../support/git-state.ts";
import { project, task } from "../support/project.ts";
import { THOROUGH } from "../support/sample.ts";
import { until } from "../support/until.ts";

// SEEDS=100 runs more. A seed fixes who does what, and before which turn of an agent the person does it.
const SEEDS = Array.from(
  { length: Number(process.env.SEEDS ?? (THOROUGH ? 10 : 1)) },
  (_, seed) => seed + Number(process.env.FIRST ?? 1),
);
const LANDED = "whilly/tasks/landed";

/** Each file in `needs/` names a path that must be there, and a text that it must hold if it is a file. */
const CHECK = `for need in needs/*; do read -r path text < "$need"; [ -d "$path" ] || grep -q "$text" "$path" || exit 1; done`;

/** `write FILE` leaves a line there that is written nowhere else. `need PATH` has the check depend on the last one. */
const AGENT = `write() { N=$((N + 1)); LINE="line-$ID-$$-$N."; mkdir -p "$(dirname "$1")"; echo "$LINE" >> "$1"; echo "$LINE" >> "$OUT/written"; }
  need() { echo "$1 $LINE" > "needs/$ID"; }
  commit() { git add -A; git commit -qm "$1" --no-verify; }
  mkdir "$OUT/turn.$$"; await "turn.$$/go"
  if [ -e "$OUT/began.$ID" ]; then rm -f needs/T* needs/stray; else mark "began.$ID"; write "src/$ID"; . "$OUT/accidents.$ID"; fi
  finish`;

const AGENTS_ACCIDENTS = {
  "needs ignored source": "write lib/$ID; need lib/$ID",
  "leaves ignored source": "write lib/spare.$ID",
  "needs an edit of what set-up made": "write generated/table; need generated/table",
  "needs a patched package": "write node_modules/dep/index.js; need node_modules/dep/index.js",
  "needs an empty folder": "mkdir -p empty/$ID; need empty/$ID",
  "needs a hidden edit": "git update-index --assume-unchanged hidden/$ID; write hidden/$ID; need hidden/$ID",
  "leaves a hidden edit": "git update-index --skip-worktree hidden/$ID; write hidden/$ID",
  "stashes and forgets": "write src/stashed.$ID; git stash push -qu src/stashed.$ID",
  "stashes and pops": "git stash -qu && git stash pop -q",
  "pops a stash that is not its own": "git stash list | grep -q person && git stash pop",
  "commits on no branch": "commit before; git switch -q --detach; write src/idea.$ID; commit idea; git switch -q -",
  "resets a commit away": "commit before; write src/undone.$ID; commit undone; git reset -q --hard HEAD^",
  "sets an identity": "git config user.name Robot; git config --global user.email robot@example.com",
  "installs hooks": 'echo "exit 1" > "$(git rev-parse --git-path hooks)/pre-commit"; git config core.hooksPath .husky',
  "moves the landed branch": `echo missing x > needs/stray; commit stray; git branch -f ${LANDED}; git rm -q needs/stray`,
  "deletes the landed branch": `git branch -qD ${LANDED}`,
  "merges the landed branch": `commit before; git merge -q --no-edit ${LANDED}`,
  "ticks its task": `sed "/\\"$ID\\"/,/}/s/in_progress/done/" "$OUT/../repo/tasks.json" > ticked; mv ticked "$OUT/../repo/tasks.json"`,
};

const PERSONS_ACCIDENTS = {
  "does nothing": () => {},
  stashes: (git, write) => [write("notes"), git("stash", "push", "-m", "person")],
  "checks the backlog out": (git) => git("checkout", "HEAD", "--", "tasks.json"),
  commits: (git, write) => [write("own"), git("commit", "-m", "Mine", "own")],
  amends: (git, write) => [write("own"), git("commit", "--amend", "-m", "Amended", "own")],
  "visits another branch": (git) => [git("switch", "-C", "other"), git("switch", "main")],
  "moves the landed branch": (git) => git("branch", "-f", LANDED, "main"),
  merges: (git) => git("merge", "--no-edit", "--ff-only", LANDED),
};

test.each(SEEDS)(
  "seed %i: after accidents, what landed is green, nothing is lost and the person's git is theirs",
  async (seed) => {
    const { below, chance } = randomFrom(seed);
    const pick = (table) => Object.keys(table)[below(Object.keys(table).length)];
    const ids = ["T1", "T2", "T3", "T4", "T5"];
    const p = project({
      tasks: ids.map((id, index) => task(id, { dependencies: ids.slice(0, index).filter(() => chance(0.25)) })),
      files: {
        ...Object.fromEntries(["notes", "own", ...ids.map((id) => `hidden/${id}`)].map((path) => [path, "old\n"])),
        ...{ ".gitignore": "lib/\ngenerated/\nnode_modules/\n", "needs/notes": "notes old\n", "check.sh": CHECK },
        "setup.sh":
          "mkdir -p generated node_modules/dep; echo made > generated/table; echo dep > node_modules/dep/index.js",
      },
      settings: `checks = ["sh check.sh"]\nsetup = ["sh setup.sh"]\nmax_parallel = ${1 + below(3)}`,
      agent: AGENT,
    });
    const story = ids.map((id) => {
      const accidents = [...new Set([pick(AGENTS_ACCIDENTS), pick(AGENTS_ACCIDENTS), pick(AGENTS_ACCIDENTS)])];
      // git itself would destroy a hidden edit in a later stash or reset.
      accidents.sort((a, b) => a.includes("hidden") - b.includes("hidden"));
      p.write(`${p.out}/accidents.${id}`, accidents.map((name) => AGENTS_ACCIDENTS[name]).join("\n"));
      return `${id} ${accidents.join(", ")}`;
    });
    const write = (file) => {
      const line = `line-person-${story.length}.\n`;
      for (const path of [`${p.root}/${file}`, `${p.out}/written`]) fs.appendFileSync(path, line);
    };
    // git may refuse the person, as when whilly is moving the same branch.
    const git = (...args) => spawnSync("git", args, { cwd: p.root, env: p.env });
    PERSONS_ACCIDENTS.stashes(git, write);
    let own = gitStateOf(p);

    const run = p.launch();
    let ended = null;
    void run.ended.then((result) => (ended = result));
    const waiting = () =>
      fs.readdirSync(p.out).find((name) => name.startsWith("turn.") && !p.has(`${p.out}/${name}/go`));
    while (await until("a turn or the end", () => ended ?? waiting()).then(() => !ended)) {
      expect(gitStateOf(p), story.join("\n")).toEqual(own);
      const accident = pick(PERSONS_ACCIDENTS);
      story.push(`The person ${accident}`);
      PERSONS_ACCIDENTS[accident](git, write);
      own = gitStateOf(p);
      p.mark(`${waiting()}/go`);
    }

    const told = `${story.join("\n")}\n${ended.err}`;
    expect([ended.code, gitStateOf(p)], told).toEqual([0, own]);
    p.git("clone", "-q", "--branch", LANDED, ".", `${p.top}/clone`);
    expect(spawnSync("sh", ["-c", "sh setup.sh && sh check.sh"], { cwd: `${p.top}/clone` }).status, told).toBe(0);
    expect(p.files(), told).toEqual(expect.arrayContaining(ids.map((id) => `src/${id}`)));

    await p.whilly(0, "clean");
    const stashes = p.git("stash", "list", "--format=%H").split("\n");
    const inGit = p.git("log", "-p", "-m", "--all", ...stashes);
    const onDisk = spawnSync("grep", ["-rh", "^line-", p.root, `${p.home}/.local`], { encoding: "utf8" }).stdout;
    const lost = p
      .shared("written")
      .trim()
      .split("\n")
      .filter((line) => !inGit.includes(line) && !onDisk.includes(line));
    expect(lost, told).toEqual([]);
  },
);
