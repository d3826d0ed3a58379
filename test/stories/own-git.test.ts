import fs from "node:fs";
import { expect, test } from "vitest";
import { gitStateOf } from "../support/git-state.ts";
import { project, task, WHILLY } from "../support/project.ts";

const LANDED = "whilly/tasks/landed";

function withStash(p) {
  p.write("notes", "the person's draft\n");
  p.git("stash", "--quiet");
  return p;
}

test("two agents' stashes are apart from each other's and from the person's", async () => {
  const p = withStash(
    project({
      tasks: [task("A"), task("B")],
      files: { notes: "old\n", "deep/A": "", "deep/B": "" },
      agent: `git stash pop 2> "$OUT/empty.$ID"; cd deep; echo $ID > $ID; echo new > new.$ID; git stash push -qu -m "by $ID"
        git status --short > "$OUT/clean.$ID"; mark stashed.$ID; await stashed.A; await stashed.B
        { git stash list --format=%s; git diff --name-only HEAD 'stash@{0}'; } > "$OUT/list.$ID"
        cd /; git -C "$OLDPWD" stash pop -q; git -C "$OLDPWD" stash clear; finish`,
    }),
  );
  const before = gitStateOf(p);
  await p.run(0);
  for (const id of ["A", "B"]) {
    expect([p.shared(`empty.${id}`), p.shared(`clean.${id}`)]).toEqual(["No stash entries found.\n", ""]);
    expect(p.shared(`list.${id}`)).toMatch(new RegExp(`^.*by ${id}\ndeep/${id}\n$`));
    expect([p.landed(`deep/${id}`), p.landed(`deep/new.${id}`)]).toEqual([id, "new"]);
  }
  expect([p.landed("notes"), gitStateOf(p)]).toEqual(["old", before]);
});

test("settings and hooks that an agent, a set-up or a check installs hold for it alone", async () => {
  const hook = 'printf \'#!/bin/sh\\ngit config seen.by hook; exit 1\\n\' > "$h/pre-commit"; chmod +x "$h/pre-commit"';
  const p = withStash(
    project({
      tasks: [task("A"), task("B", { dependencies: ["A"] })],
      files: { notes: "old\n" },
      settings: `setup = ["git config set.up yes; git config --global set.global yes"]
        checks = ["git config core.hooksPath .husky/_ && git stash clear"]`,
      agent: `edit; git add -A
        if [ $ID = A ]; then
          git config user.name Robot; git config --global user.email robot@example.com; git remote add fork /nowhere
          git -c alias.set='!git config from.alias yes' set; git config --local core.filemode false
          h=$(git rev-parse --git-path hooks); ${hook}; echo x > "$(git rev-parse --git-common-dir)/hooks/post-merge"
        fi
        git commit -qm work; { echo $?; git config user.name; git config set.up; git config seen.by; git branch --show-current; } > "$OUT/$ID"
        finish`,
    }),
  );
  p.write(".git/hooks/pre-commit", '#!/bin/sh\ntouch "$OUT/persons-hook"\n', 0o755);
  const before = gitStateOf(p);
  await p.run(0);
  expect(p.shared("A")).toBe("1\nRobot\nyes\nhook\nwhilly/tasks/task/A\n");
  expect(p.shared("B")).toBe("0\nTest\nyes\nwhilly/tasks/task/B\n");
  expect([p.has(`${p.out}/persons-hook`), gitStateOf(p)]).toEqual([true, before]);
  expect(p.git("log", "--format=%an %cn", LANDED)).not.toContain("Robot");
});

test("everyday git works in a worktree, and a repository that a test makes is its own", async () => {
  const p = project({
    files: { notes: "old\n" },
    agent: `set -e; git fetch -q origin; git switch -qc side; edit; git add -A; git commit -qm side; git switch -q -
      echo new > notes; git commit -qam notes; git rebase -q side; git branch -qD side; git tag mine; git tag -d mine
      echo dirty > notes; git rebase -q --autostash origin/main; git checkout -q notes; git gc -q; git pack-refs --all
      git log -1 origin/main; git blame notes; git push -q origin HEAD:refs/heads/pushed
      git init -q "$OUT/fixture"; cd "$OUT/fixture"; git config own.key yes; touch f; git add f; git commit -qm f
      echo x > f; git stash -q; finish`,
    settings: "max_task_retries = 0",
  });
  p.git("clone", "-q", "--bare", ".", `${p.top}/origin`);
  p.git("remote", "add", "origin", `${p.top}/origin`);
  await p.run(0);
  expect([p.landed("A.txt"), p.landed("notes")]).toEqual(["made by A", "new"]);
  expect(p.git("-C", `${p.out}/fixture`, "stash", "list")).toContain("WIP on main");
  expect(p.read(`${p.out}/fixture/.git/config`)).toContain("[own]");
  expect([p.git("fsck", "--no-dangling"), p.git("branch", "--list", "side"), p.git("stash", "list")]).toEqual([
    "",
    "",
    "",
  ]);
});

test("a landed branch that an agent moves is put back, and nothing is built on the stray commit", async () => {
  const p = project({
    tasks: [task("A"), task("B", { dependencies: ["A"] })],
    settings: 'checks = ["test ! -e broken"]',
    agent: `if [ $ID = A ]; then touch broken; git add -A; git commit -qm stray; git branch -f ${LANDED}; git rm -q broken; fi
      edit; finish`,
  });
  await p.run(0);
  expect(p.git("log", "--format=%(trailers:key=Whilly-Task,valueonly)", LANDED).split(/\n+/)).toEqual(["B", "A"]);
  expect([p.git("rev-list", "--count", LANDED), p.landed("broken")]).toEqual(["3", null]);
  const [notice] = p.events().filter(({ type }) => type === "notice");
  expect(p.git("log", "-1", "--format=%s", /refs\/whilly\/kept\/\S*\w/.exec(notice.text)[0])).toBe("stray");
});

test("an agent can neither merge, nor answer a handoff, nor tick its task done", async () => {
  const p = project({
    tasks: [task("A"), task("H", { agent: "human" }), task("B", { dependencies: ["A"] })],
    settings: 'checks = ["test ! -e B.txt"]\nmax_task_retries = 0',
    agent: `edit; if [ $ID = B ]; then cd "$OUT/../repo"
        for command in merge "handoff complete H"; do node ${WHILLY} $command; echo $? >> "$OUT/codes"; done
        mark tried; await ticked; fi; finish`,
  });
  const run = p.launch();
  await p.marked("tried");
  p.editBacklog((tasks) => {
    tasks[2].status = "done";
    tasks.push(task("C", { dependencies: ["B"] }));
  });
  await p.when("C", Boolean);
  p.mark("ticked");
  await p.when("B", ({ status }) => status === "failed");
  await p.whilly(0, "stop");
  await run.ended;
  expect(await p.statuses()).toEqual({ A: "done", H: "in_progress", B: "failed", C: "pending" });
  expect([p.shared("codes"), p.has("A.txt")]).toEqual(["64\n64\n", false]);
});

test("an agent that edits the checkout in place of its worktree is named, and is not done", async () => {
  const p = project({ agent: 'echo $WHILLY_ATTEMPT > "$OUT/../repo/astray.txt"; finish' });
  await p.run(1);
  expect([(await p.task("A")).reason, p.starts().length]).toEqual([expect.stringContaining("astray.txt"), 2]);
  expect(fs.existsSync(`${p.root}/astray.txt`)).toBe(true);
});

test("a login shell, a worktree of the agent's own and the person's checkout are no way to the person's git", async () => {
  const p = withStash(
    project({
      files: { notes: "old\n" },
      settings: 'checks = ["false"]\nmax_task_retries = 0',
      agent: `edit; git add -A; git commit -qm red; bash -lc 'git config by.login yes; git stash pop'
        git worktree add -q --detach "$OUT/scratch"; (cd "$OUT/scratch"; git config by.scratch yes; git stash pop)
        (cd "$OUT/../repo"; git config by.checkout yes; git stash clear; git merge whilly/tasks/task/A; git log -1 --format=%s > "$OUT/read")
        git config --get-regexp '^by' > "$OUT/own"; finish`,
    }),
  );
  p.write(`${p.home}/.profile`, "PATH=/usr/bin:/bin\n");
  const before = gitStateOf(p);
  await p.run(1);
  expect([gitStateOf(p), p.shared("read")]).toEqual([before, "Start\n"]);
  expect(p.shared("own")).toBe("by.login yes\nby.scratch yes\nby.checkout yes\n");
});
