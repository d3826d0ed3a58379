import { expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { project, task } from "../support/project.ts";
import { thorough } from "../support/thorough.ts";
import { until } from "../support/until.ts";
import { browserFor, serveWeb } from "../support/web.ts";

const open = browserFor();

/** The same script under several names, which it finds in `$1`. */
function team(given) {
  const p = project({
    ...given,
    agent: `cat "$WHILLY_PROMPT_FILE" >> "$OUT/told.$1"; echo $1 >> "$OUT/turns"\n${given.agent}`,
  });
  const tables = ["ann", "bob", "cat"].map((name) => `[agents.${name}]\ncommand = ["${p.top}/agent.sh", "${name}"]\n`);
  p.write(`${p.home}/.config/whilly/config.toml`, tables.join(""));
  return Object.assign(p, { turns: () => p.shared("turns").trim().split("\n") });
}
const tried = (p) =>
  p.git("branch", "--list", "--format=%(refname:short)", "whilly/*/tried/*").split("\n").filter(Boolean);
const spend = `tell '{"type":"usage","cost_usd":1}'`;
const CONTEST = [task("A", { best_of: ["ann", "bob"] })];

test("a reviewer reads passing work against its criteria, its points go to the worker, and its edits never land", async () => {
  const p = team({
    tasks: [task("A", { agent: "ann", acceptance_criteria: ["It is blue"] })],
    settings: 'reviewer = "bob"\nchecks = ["! grep -q broken A.txt"]',
    agent: `${spend}; if [ $1 = ann ]; then echo broken red blue | cut -d" " -f$WHILLY_ATTEMPT > A.txt; finish complete "Painted it"
      else echo mine > stray.txt; if grep -q blue A.txt; then finish complete "Fine"; else finish failed "A.txt:1 is not blue"; fi; fi`,
  });
  await p.run(0);
  expect(p.turns()).toEqual(["ann", "ann", "bob", "ann", "bob"]);
  expect(p.shared("told.bob")).toMatch(/Review that work[\s\S]*It is blue[\s\S]*change nothing/);

  expect(p.shared("told.ann")).toContain("The reviewer, bob, asks for changes:\n\nA.txt:1 is not blue");
  expect([p.landed("A.txt"), p.landed("stray.txt")]).toEqual(["blue", null]);
  expect(await p.task("A")).toMatchObject({ attempts: 3, cost_usd: 5 });
  expect(p.git("log", "-1", "--format=%B", "whilly/tasks/landed")).toContain("Painted it");
  expect((await p.whilly(0, "review", "A")).out).not.toContain("Fine");
  expect((await p.whilly(0, "plan")).out).toMatch(/ verify\n +review by bob\n +land\n/);
  expect((await p.whilly(0, "history", "A")).out).toMatch(/A.txt:1 is not blue\n.*bob, asks for changes\n/);
});

test("a reviewer that dies costs no attempt, and nothing lands unreviewed unless a person says so", async () => {
  const p = team({ settings: 'reviewer = "bob"', agent: '[ "$1" = bob ] && exit 3; edit; finish' });
  await p.run(4);
  expect(await p.task("A")).toMatchObject({
    attempts: 1,
    commit: null,
    needs: { text: expect.stringMatching(/bob, gave no verdict.*code 3/) },
  });
  await p.whilly(0, "approve", "A");
  await p.run(0);
  expect(p.landed("A.txt")).toBe("made by A");
});

test("of three agents the checks drop one and the reviewer picks, blind; the winner mends the conflict", async () => {
  const p = team({
    tasks: [task("A", { best_of: ["ann", "bob", "bob"] }), task("B")],
    settings: 'reviewer = "cat"\nmax_task_retries = 1\nchecks = ["! grep -qs -e broken -e \'<<<\' shared.txt"]',
    files: { "shared.txt": "start\n" },
    agent: `${spend}; if [ "$1" = cat ]; then
        if grep -q "Change B" "$WHILLY_PROMPT_FILE"; then await B.landed; cp "$WHILLY_PROMPT_FILE" "$OUT/judged"
          finish complete '{\\"best\\":\\"C\\",\\"why\\":\\"It is plainer\\"}'; else finish; fi
      elif [ $ID = B ]; then await forked; echo other > shared.txt; finish
      elif grep -q "<<<" shared.txt; then tail -n +2 shared.txt | head -n 1 | sed "s/$/ mended by $1/" > new; mv new shared.txt; git add -A; finish
      elif [ $1 = ann ]; then mark forked; echo broken > shared.txt; finish complete "From ann"
      else echo "in $(basename "$PWD")" > shared.txt; finish complete "From $(basename "$PWD")"; fi`,
  });
  const run = p.launch();
  await p.when("B", ({ status }) => status === "done");
  p.mark("B.landed");
  const { code, err } = await run.ended;
  expect(code, err).toBe(0);
  const [, winner] = /## Change C[\s\S]*\+in (\S+)/.exec(p.shared("judged"));
  expect(p.shared("judged")).not.toMatch(/## Change A|\bbob\b/);
  expect(p.landed("shared.txt")).toBe(`in ${winner} mended by bob`);
  expect(p.git("log", "-1", "--format=%B", "whilly/tasks/landed")).toContain(`From ${winner}`);
  expect(err).toContain("takes the work of bob-2, which the judge prefers: It is plainer");
  expect(tried(p)).toEqual(["whilly/tasks/tried/A-ann", "whilly/tasks/tried/A-bob"]);
  expect(p.git("show", "whilly/tasks/tried/A-ann:shared.txt")).toBe("broken");
  expect(await p.task("A")).toMatchObject({
    cost_usd: 8,
    kept_work: [{ what: "the work of ann, which did not pass" }, {}],
  });
  expect(p.git("worktree", "list").split("\n")).toHaveLength(1);

  await p.whilly(0, "merge");
  await p.whilly(0, "clean");
  await p.whilly(0, "doctor");
  expect(tried(p)).toHaveLength(2);
  await p.whilly(0, "clean", "--drop-kept");
  expect([tried(p), (await p.task("A")).kept_work]).toEqual([[], []]);
});

thorough("the panel and the browser turn to the next agent's work, and each attempt is its own agent's", async () => {
  needs("chromium");
  const p = team({
    tasks: [task("paint", { best_of: ["ann", "bob"] })],
    settings: 'checks = ["true"]',
    agent: `mark $1; await ann; await bob; ${spend}; echo "made by $1" > A.txt; finish complete "From $1"`,
  });
  await p.detach();
  await until("the run to wait", async () =>
    /until you act\.\n.*review: whilly review\n/.test((await p.whilly(0, "status")).out),
  );
  expect((await p.whilly(0, "history", "pai")).out).toMatch(/attempt 1, by (ann|bob).*attempt 2, by (ann|bob)/s);
  expect((await p.whilly(0, "replay", "pai")).out).toContain("best_of");

  const panel = p.onTerminal(["panel"], { cols: 120, rows: 40 });
  await panel.shows(/:pick turns to/);
  panel.type("\r");
  await panel.shows(/\+made by ann/);
  panel.type(":");
  await panel.shows(/Action:/);
  panel.type("pick");
  await panel.shows(/› pick/);
  panel.type("\r");
  await panel.shows(/\+made by bob/);
  expect(panel.screen()).not.toContain("whilly pick");

  const web = await serveWeb(p);
  const { attempts } = await web.view("history?id=paint");
  expect(attempts.map(({ agent, costUsd, report }) => `${agent} ${costUsd} ${report.message}`).sort()).toEqual([
    "ann 1 From ann",
    "bob 1 From bob",
  ]);
  const page = await open(web, { size: "phone", path: `/r/${await web.home()}/change?id=paint` });
  await page.shows("made by bob");
  await page.tapOn("Next agent's work");
  await page.shows("made by ann");
  expect(await page.getByText(/whilly (pick|review)/).count()).toBe(0);
  await page.isSound();
  await page.tapOn("Approve");
  await p.when("paint", ({ status }) => status === "done");
  expect(p.landed("A.txt")).toBe("made by ann");
});

test("with no reviewer a person chooses, between runs, and may send one back first", async () => {
  const p = team({
    tasks: CONTEST,
    settings: 'checks = ["true"]\nreview = true',
    agent:
      'echo $1 > A.txt; grep -q "Add a line" "$WHILLY_PROMPT_FILE" && echo more >> A.txt; finish complete "From $1"',
  });
  const shown = async () => JSON.parse((await p.whilly(0, "review", "A", "--json")).out);
  await p.run(4);
  const first = await shown();
  expect(first).toMatchObject({
    summary: "From ann",
    patch: expect.stringContaining("+ann"),
    text: expect.stringContaining("whilly pick A"),
  });
  expect((await p.whilly(64, "pick", "A", "cat")).err).toContain("There is that of ann, bob");
  await p.whilly(0, "pick", "A");
  expect(await shown()).toMatchObject({ summary: "From bob", patch: expect.stringContaining("+bob") });
  await p.whilly(64, "approve", "A", "--commit", first.commit);
  await p.whilly(0, "reject", "A", "--note", "Add a line");
  await p.run(4);
  expect((await shown()).patch).toContain("+bob\n+more");
  await p.whilly(0, "approve", "A");
  await p.run(0);
  expect([p.landed("A.txt"), tried(p), p.turns().sort()]).toEqual([
    "bob\nmore",
    ["whilly/tasks/tried/A-ann"],
    ["ann", "bob", "bob"],
  ]);
});

test("a contest that cannot be held is refused before anything is spent", async () => {
  const p = team({ tasks: CONTEST, agent: "edit; finish", files: { "flow.yaml": "pipeline: [agent]\n" } });
  const refusal = async (...args) => (await p.run(64, ...args)).err;
  expect(await refusal("--isolation", "none")).toMatch(/task "A": best_of.*a workspace for each agent/);
  expect(await refusal("--pipeline", "flow.yaml")).toMatch(/task "A": best_of is for the default loop/);
  expect(await refusal("--pipeline", "flow.yaml", "--reviewer", "cat")).toMatch(/recipe:second-opinion/);
  expect(await refusal("--reviewer", "dan")).toMatch(/reviewer: There is no agent "dan"/);
  p.editBacklog(([it]) => it.best_of.push("dan"));
  expect(await refusal()).toMatch(/task "A": best_of: There is no agent "dan"/);
  expect(p.starts()).toEqual([]);
});

thorough("one that is blocked only drops out, and if none passes the task fails with every branch kept", async () => {
  const p = team({
    tasks: [...CONTEST, task("B", { best_of: "ann, bob" })],
    settings: 'max_task_retries = 0\nchecks = ["test ! -e B.txt"]',
    agent: 'echo $1 > $ID.txt; if [ $ID$1 = Aann ]; then finish blocked "No key"; else finish; fi',
  });
  await p.run(1);
  expect([p.landed("A.txt"), tried(p).length]).toEqual(["bob", 3]);
  expect((await p.task("B")).reason).toMatch(/^ann: check .*; bob: check /);
});

thorough("a quick job's contest ends with the person, and outlives its controller", async () => {
  const p = team({ agent: "echo $1 > job.txt; await go; finish" });
  await p.whilly(0, "do", "Write the file", "--best-of", "ann,bob", "--detach");
  await until("both", () => p.turns().length === 2);
  expect((await p.whilly(64, "approve", "do-1")).err).toContain("still at work");
  process.kill((await p.status()).controller_pid, "SIGKILL");
  p.mark("go");
  await until("the lock", async () => !(await p.status()).running);
  await p.whilly(0, "resume", "--detach");
  await p.when("do-1", ({ needs }) => needs.kind === "approval");
  await p.whilly(0, "pick", "do-1", "bob");
  await p.whilly(0, "approve", "do-1");
  const { commit } = await p.when("do-1", ({ status }) => status === "done");
  expect([p.git("show", `${commit}:job.txt`), p.turns().length]).toEqual(["bob", 2]);
});
