import fs from "node:fs";
import { expect, test } from "vitest";
import { PACKAGE, project, task } from "../support/project.ts";
import { thorough } from "../support/thorough.ts";
import { until } from "../support/until.ts";

const LIMITS = "limits: { budget_usd: 2, turns: 3, wall: 20m }";
const agentFile = (body, matter = LIMITS) => `---\nrunner: script\n${matter}\n---\n${body}\n`;
const [FIRST, , REVIEWED] = [
  ...fs.readFileSync(`${PACKAGE}/docs/reference/pipelines.md`, "utf8").matchAll(/```yaml\n(.*?)```/gs),
].map(([, text]) => text);

/** The agent acts by the first word of its prompt, which it also logs. */
const byRole = (cases) => `ROLE=$(head -1 "$WHILLY_PROMPT_FILE" | cut -d' ' -f1); echo "$ROLE" >> "$OUT/roles"
said() { grep -q "$1" "$WHILLY_PROMPT_FILE"; }
case $ROLE in ${cases} esac`;
const lines = (p, file) => p.shared(file).trim().split("\n");

test("the manual's first example runs as it is, from its own source and on its own branches", async () => {
  const p = project({
    backlog: "TASKS.md",
    files: {
      "whiletrue.yaml": FIRST,
      "TASKS.md": "- [ ] One {#a}\n- [ ] Two {#b}\n",
      "agents/implement.md": agentFile("WORK {{item.title}}\n{{iter.previous}}"),
    },
    agent: byRole('WORK) said "no good" && git branch --show-current > "$ID.txt"; finish;;'),
  });
  p.write(
    `${p.top}/bin/pytest`,
    '#!/bin/sh\ntouch report.xml; test -e "$WHILLY_TASK_ID.txt" || { echo no good; exit 1; }',
    0o755,
  );
  p.env.PATH = `${p.top}/bin:${p.env.PATH}`;
  p.git("branch", "wt/b");
  await p.whilly(0, "run", "--headless");
  expect([p.landed("a.txt"), p.landed("b.txt"), p.landed("report.xml")]).toEqual(["wt/a", "whilly/TASKS/task/b", null]);
  expect(p.read("TASKS.md")).toBe("- [x] One {#a}\n- [x] Two {#b}\n");
  expect(p.git("rev-parse", "wt/b")).toBe(p.git("rev-parse", "main"));
  expect(p.prompt("a", 2).match(/no good/g)).toHaveLength(1);
});

thorough(
  "the manual's review example: a pass, two comments, a rejection and an approval, with no controller between",
  async () => {
    const p = project({
      files: {
        "whiletrue.yaml": REVIEWED,
        "agents/review.md": agentFile("REVIEW", `${LIMITS}\noutputs: { approved: boolean }`),
        "agents/fix.md": agentFile("FIX"),
        "agents/respond.md": agentFile("RESPOND"),
      },
      agent: byRole(`
      REVIEW) touch meddled; test -e A.txt && verdict=true || verdict=false
        echo '{"status": "complete", "message": "A.txt is missing", "outputs": {"approved": '$verdict'}}' > "$WHILLY_RESULT_FILE";;
      FIX) said "is missing" && edit; said "add a title" && touch title; finish complete "Made it";;
      RESPOND) said "Why so" && finish complete "Because." || finish complete "Soon.";;`),
    });
    expect((await p.run(4)).err).toMatch(/may only read changed meddled.*your review: whilly review/s);
    p.write("whiletrue.yaml", "pipeline: [broken");
    await p.whilly(0, "comment", "A", "Why so?");
    await p.whilly(0, "comment", "A", "And when?");
    expect((await p.whilly(64, "approve", "A")).err).toMatch(/a comment to answer first/);
    p.write("whiletrue.yaml", "pipeline: { shell: touch other }");
    expect((await p.run(4)).err).toMatch(/You asked: Why so\? The answer: Because\./);
    expect(await p.task("A")).toMatchObject({
      status: "human_loop",
      needs: { kind: "approval", text: "You asked: And when?\nThe answer: Soon." },
    });

    await p.whilly(0, "reject", "A", "--note", "add a title");
    const run = p.launch("--wait");
    const { worktree } = await p.when("A", ({ needs }) => needs?.text.includes("waits for your review"));
    p.write(`${worktree}/late`, "");
    await p.whilly(0, "approve", "A");
    await p.when("A", ({ needs }) => needs?.text.includes("changed since it was approved"));
    await p.whilly(0, "approve", "A");
    expect((await run.ended).code).toBe(0);
    expect(lines(p, "roles").join(" ")).toBe("REVIEW FIX REVIEW RESPOND RESPOND FIX REVIEW");
    expect(["A.txt", "title", "late", "meddled", "other"].filter((file) => p.files().includes(file))).toEqual([
      "A.txt",
      "title",
      "late",
    ]);
    expect([
      p.git("log", "-1", "--format=%b", "whilly/tasks/landed").split("\n")[0],
      (await p.task("A")).attempts,
    ]).toEqual(["Made it", 1]);
  },
);

thorough(
  "branches edit side by side through a crash, their conflict goes to an agent, and a part can be redone",
  async () => {
    const flow = `pipeline:
  - id: list
    shell: 'echo list >> "$OUT/ran"; printf "%s\\n" "a b" "c;d"'
  - map:
      over: steps.list.outputs.lines
      as: name
      parallel: 2
      do:
        shell: |
          echo {{name}} | tee -a "$OUT/ran" > {{name}}.txt; echo {{name}} > both
          [ {{name}} = "a b" ] || until [ -e "$OUT/go" ]; do sleep 0.05; done
    wires: { fail: mend }
  - id: mend
    agent: { prompt: "MEND {{iter.previous}}" }
  - id: changed
    git.diff:
  - id: last
    gate.shell: 'echo {{size(steps.changed.outputs.files)}} >> "$OUT/ran"; test -e "$OUT/mended"'
`;
    const p = project({
      files: { "whiletrue.yaml": flow },
      agent: byRole('MEND) said "conflict in both" && echo whole > both; finish;;'),
    });
    const first = p.launch();
    await until(
      "one branch to end",
      () =>
        p.events().some(({ type, key }) => type === "step_ended" && key.includes("*1")) && lines(p, "ran").length === 3,
    );
    first.child.kill("SIGKILL");
    await first.ended;
    p.mark("go");
    await p.run(1);
    p.mark("mended");
    expect((await p.whilly(64, "rerun", "A", "--from", "lst")).err).toMatch(/Did you mean list/);
    await p.whilly(0, "rerun", "A", "--from", "last");
    await p.run(0);
    expect([lines(p, "ran").sort(), lines(p, "roles")]).toEqual([["3", "3", "a b", "c;d", "list"], ["MEND"]]);
    expect([p.landed("a b.txt"), p.landed("c;d.txt"), p.landed("both")]).toEqual(["a b", "c;d", "whole"]);
    expect(p.git("worktree", "list").split("\n")).toHaveLength(1);
    expect((await p.whilly(0, "replay")).out).toMatch(
      /ended fail.*map #2 › shell.*fail +last.*ended ok.*mend \(kept\).*ok +land/s,
    );
  },
);

test("the ralph recipe starts afresh each round, each limit ends a round, and a lesson reaches later prompts", async () => {
  const p = project({
    tasks: [task("A"), task("B", { status: "skipped" })],
    interactive: true,
    files: {
      "whiletrue.yaml": 'pipeline: { composite: { uses: "recipe:ralph", params: { agent: work.md, max_rounds: 4 } } }',
      "work.md": agentFile("WORK"),
      "slow.yaml": "pipeline: { agent: { uses: work.md, limits: { budget_usd: 1, turns: 1, wall: 100ms } } }",
    },
    agent: byRole(`WORK) [ $ID = B ] && await never; echo $WHILLY_ATTEMPT >> rounds; case $WHILLY_ATTEMPT in
      1) tell '{"type":"usage","cost_usd":2.5}';;
      2) tell '{"type":"usage","cost_usd":0,"calls":4}';;
      3) finish partial "Half of it. <lesson>Run make gen first.</lesson>";;
      4) finish;; esac; await never;;`),
  });
  await p.run(0);
  expect([p.landed("rounds"), p.starts().length]).toEqual(["1\n2\n3\n4", 4]);
  expect([2, 3, 4].map((round) => /limits\.\w+|Half of it/.exec(p.prompt("A", round))[0])).toEqual([
    "limits.budget_usd",
    "limits.turns",
    "Half of it",
  ]);

  const [{ id, text }] = JSON.parse((await p.whilly(0, "learnings", "--json")).out).learnings;
  expect(p.prompt("A", 4)).not.toContain(text);
  await p.whilly(0, "learnings", "approve", id);
  p.editBacklog(([, second]) => Object.assign(second, { status: "pending" }));
  await p.run(1, "--pipeline", "slow.yaml");
  expect((await p.task("B")).reason).toMatch(/limits\.wall/);
  expect(p.read("whilly_logs/B_prompt.txt")).toContain("- Run make gen first.");
});

test("the example plugin gives a source, a step and a notifier, and a package gives an agent", async () => {
  const example = (name) => fs.readFileSync(`${PACKAGE}/examples/plugin/${name}`, "utf8");
  const script = `[ $WHILLY_ATTEMPT = 1 ] || echo done > src/a.js; echo '{"status":"complete"}' > $WHILLY_RESULT_FILE`;
  const p = project({
    settings: 'plugins = ["./todo.mjs", "their-agent"]',
    files: {
      "todo.mjs": example("todo-comments.js"),
      "todos.yaml": example("todos.yaml"),
      "src/a.js": "// TODO: Say $(done)\n",
      "node_modules/their-agent/package.json": '{"type": "module", "exports": {"import": "./main.js"}}',
      "node_modules/their-agent/main.js": `export default (whilly) => whilly.agent("theirs", { command: () => ["sh", "-c", ${JSON.stringify(script)}] });`,
    },
  });
  await p.whilly(0, "run", "todos.yaml", "--headless", "--agent", "theirs");
  expect((await p.status()).tasks).toMatchObject([{ title: "Say $(done)", status: "done", attempts: 2 }]);
  expect([p.git("show", "whilly/todos/landed:src/a.js"), p.read(".whilly/todo.log")]).toEqual([
    "done",
    "The run has ended\n",
  ]);
  await p.whilly(0, "merge");
  await p.whilly(0, "run", "todos.yaml", "--headless", "--agent", "theirs");
  p.write("todo.mjs", 'export default (whilly) => whilly.step("shell", { run() {} });');
  expect((await p.whilly(64, "validate")).err).toMatch(
    /plugin .\/todo.mjs cannot be used: the name of its step "shell" is taken/,
  );
});

test("the scaffold runs, and with no backlog a pipeline is one item, which can push", async () => {
  const p = project();
  await p.whilly(0, "init", "--pipeline");
  await p.run(0);
  expect(p.prompt("A")).toMatch(/^Do this: Make A/);

  p.git("init", "--quiet", "--bare", `${p.top}/remote`);
  p.git("remote", "add", "origin", `${p.top}/remote`);
  p.write(
    "tidy.yaml",
    'name: tidy\npipeline:\n  - shell: touch tidied\n  - git.sync\n  - git.push: { branch: "up/{{item.id}}" }',
  );
  await p.whilly(0, "run", "tidy.yaml", "--headless");
  expect(await p.statuses()).toEqual({ tidy: "done" });
  expect(p.git("-C", `${p.top}/remote`, "ls-tree", "--name-only", "up/tidy")).toContain("tidied");
});
