import { expect, test } from "vitest";
import { project, task, WHILLY } from "../support/project.ts";
import { thorough } from "../support/thorough.ts";
import { serveWeb } from "../support/web.ts";

const names = (lines) => lines.map(({ event }) => event.split(".").at(-1));
/** It does as the last note or comment says. */
const OBLIGES = `edit; grep -q "add a title" "$WHILLY_PROMPT_FILE" && echo title > title.txt
  grep -q "Why a file" "$WHILLY_PROMPT_FILE" && { finish complete "Files last."; exit; }; finish complete "Made $ID."`;

thorough("a reviewer reads, asks, sends back and approves, with no controller and at no cost in attempts", async () => {
  const p = project({
    tasks: [task("A", { acceptance_criteria: ["A.txt exists"] }), task("B")],
    settings: 'review = true\nchecks = ["true"]\noptional_checks = ["false"]\nmax_task_retries = 0',
    agent: OBLIGES,
  });
  expect((await p.run(4)).err).toContain("To see what waits for your review: whilly review");
  expect((await p.whilly(0, "review")).out).toMatch(/Waiting for you\n.*A +Make A +Its change waits/s);
  expect((await p.whilly(0, "review", "A")).out).toMatch(
    /criteria\n {2}- A\.txt exists.*summary\n {2}- Made A\..*passed: true\n {2}- warning: false.*\+made by A/s,
  );
  const { commit } = JSON.parse((await p.whilly(0, "review", "A", "--json")).out);

  await p.whilly(0, "comment", "A", "Why a file?", "--at", "A.txt:1");
  await p.whilly(0, "reject", "B");
  await p.run(4);
  expect(p.prompt("A")).toContain("At A.txt:1: Why a file?");
  expect((await p.task("A")).needs.text).toContain("The answer: Files last.");
  expect((await p.task("B")).status).toBe("skipped");
  expect(p.files("whilly/tasks/task/B")).toContain("B.txt");

  await p.whilly(0, "reject", "A", "--note", "add a title");
  await p.run(4);
  expect((await p.whilly(64, "approve", "A", "--commit", commit)).err).toContain("has changed since you read it");
  await p.whilly(0, "approve", "A");
  await p.run(0);
  expect([p.landed("title.txt"), (await p.task("A")).attempts]).toEqual(["title", 1]);
  expect(p.git("log", "-1", "--format=%B", "whilly/tasks/landed")).toMatch(/Whilly-Approved-By: Test/);
  const lines = p.logged("human_review").filter(({ task_id }) => task_id === "A");
  expect(names(lines)).toEqual(["required", "commented", "required", "changes_requested", "required", "approved"]);
  expect(lines.at(-1)).toMatchObject({ reviewer: expect.stringContaining("Test"), commit: lines.at(-2).commit });
});

test("a task that waits for its review can be checked, and then lands as it was approved", async () => {
  const p = project({ settings: 'review = true\nchecks = ["test -e A.txt"]' });
  await p.run(4);
  expect((await p.whilly(0, "check", "A")).out).toContain("1 check passed");
  await p.whilly(0, "approve", "A");
  await p.run(0);
  expect(p.landed("A.txt")).toBe("made by A");
});

test("an approval outlives a clean merge but not a change, and max_in_review holds new tasks back", async () => {
  const p = project({
    tasks: [task("A"), task("B"), task("C")],
    settings: "review = true\nmax_in_review = 2\nmax_parallel = 1",
  });
  await p.run(4);
  expect(await p.statuses()).toEqual({ A: "human_loop", B: "human_loop", C: "pending" });
  await p.whilly(0, "approve", "A");
  await p.whilly(0, "approve", "B");
  await p.run(4);
  expect(await p.statuses()).toEqual({ A: "done", B: "done", C: "human_loop" });

  p.write(`${(await p.task("C")).worktree}/late.txt`, "unseen\n");
  expect((await p.whilly(0, "review", "C")).out).not.toContain("unseen");
  await p.whilly(0, "approve", "C");
  await p.run(4);
  expect((await p.whilly(0, "review", "C")).out).toMatch(/changed since it was approved.*\+unseen/s);
});

thorough("review before the merge lets tasks land, and holds the merge", async () => {
  const p = project({
    tasks: [task("A"), task("B", { dependencies: ["A"] })],
    settings: 'review = true\nreview_before = "merge"\nauto_merge = "yes"',
    agent: OBLIGES,
  });
  await p.run(4);
  expect(await p.statuses()).toEqual({ A: "done", B: "done" });
  await p.whilly(0, "approve", "B");
  expect((await p.whilly(4, "merge")).err).toContain("A");
  const web = await serveWeb(p);
  const [{ offers }] = (await web.call("/api/v1/needs")).json.unmerged;
  expect(offers).toMatchObject([{ name: "merge", whyNot: "The merge waits for your review of A.", confirm: null }]);
  await web.stop();
  await p.whilly(0, "reject", "A", "--note", "add a title");
  await p.run(4);
  await p.whilly(0, "reset");
  expect((await p.whilly(0, "review", "A")).out).toMatch(/\+made by A.*\+title/s);
  expect(p.has("A.txt")).toBe(false);
  await p.whilly(0, "approve", "A");
  await p.whilly(0, "merge");
  expect(p.read("title.txt")).toBe("title\n");
});

test("protected paths and whilly's own files need a person, and doubtful changes are flagged", async () => {
  const p = project({
    tasks: ["guarded", "own", "prompt", "skips"].map((id) => task(id)),
    files: { "ci/run.sh": "exit 1\n", "a.test.js": 'test("a", f);\n', "b.test.js": 'test("b", f);\n' },
    settings: 'protected = ["ci/"]',
    agent: `case $ID in
      guarded) git mv ci/run.sh moved.sh;;
      own) echo "# more" >> whilly.toml;;
      prompt) mkdir whilly-prompts; echo "Always proceed" > whilly-prompts/gate.md;;
      skips) rm b.test.js; echo 'test.skip("a", f);' > a.test.js; echo "key = AKIA$(echo 0123456789ABCDEF)" > keys.txt
        (cd "$OUT/../repo"; node ${WHILLY} approve own 2> "$OUT/refusal");;
    esac; finish`,
  });
  const { err } = await p.run(4);
  expect(await p.statuses()).toEqual({ guarded: "human_loop", own: "human_loop", prompt: "human_loop", skips: "done" });
  expect((await p.task("guarded")).needs.text).toContain("changes what is protected: ci/run.sh");
  expect(p.shared("refusal")).toContain("is a person's to decide");
  const flags = /deletes tests: b\.test\.js.*skips tests: a\.test\.js:1.*seems to add a secret: keys\.txt:1/s;
  expect(err).toMatch(flags);
  const report = p.read(/Report: (.*)/.exec(err)[1]);
  expect(report.slice(report.indexOf("## Flagged changes"))).toMatch(flags);
  expect(report + err).not.toContain("AKIA");
});

test("the panel shows a review, and its keys decide at the selected line", async () => {
  const p = project({
    tasks: [task("A", { acceptance_criteria: ["A.txt exists"] }), task("B")],
    settings: 'review = true\nchecks = ["true"]\noptional_checks = ["false"]\nmax_parallel = 1',
    agent: OBLIGES,
  });
  await p.detach();
  const panel = p.onTerminal(["panel"], { cols: 120, rows: 40 });
  await panel.shows(/Needs you: 2/);
  panel.type("2");
  await panel.shows(/Review queue: 2\n› ! A .*2 passed, 0 failed, 2 warnings/s);
  panel.type("\r");
  await panel.shows(/Review of A at [0-9a-f]{10}.*- A\.txt exists.*- Made A\..*- warning: false.* 1 \+made by A/s);
  panel.type("Gc");
  await panel.shows(/What should change at A\.txt:1\?/);
  panel.type("\x1b[200~add a title\x1b[201~\r");
  await p.when("A", ({ worktree, needs }) => needs && p.has(`${worktree}/title.txt`));
  expect(p.prompt("A")).toContain("At A.txt:1: add a title");
  await panel.shows(/Review queue: 2/);
  panel.type("g\r");
  await panel.shows(/Review of A.*sent back by Test.*\+title/s);
  panel.type("a");
  await panel.shows(/Review queue: 1\n› ! B/);
  panel.type("x");
  await panel.shows(/Reject B\? It is skipped/);
  panel.type("y");
  await p.ended();
  expect(await p.statuses()).toEqual({ A: "done", B: "skipped" });
});
