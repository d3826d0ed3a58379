import { describe, expect, test } from "vitest";
import { BacklogText } from "../../src/backlog/backlog-text.ts";
import { labelOf } from "../../src/backlog/syntax/labels.ts";
import { waves } from "../../src/core/graph.ts";
import { read, sketch, written } from "../support/backlogs.ts";

const specs = (text, options = {}, file = "plan.md") => read(text, options, file).tasks.map(({ spec }) => spec);

/** The titles of what would run, wave by wave. */
function runs(text, options = {}) {
  const open = read(text, options, "plan.md").tasks.filter(
    ({ status, leftOut }) => /pending|in_progress/.test(status) && !leftOut,
  );
  const ids = new Set(open.map(({ spec }) => spec.id));
  const waveOf = waves(
    open.map(({ spec }) => ({ ...spec, dependencies: spec.dependencies.filter((id) => ids.has(id)) })),
  );
  const rows = [];
  for (const { spec } of open) rows[waveOf.get(spec.id) - 1] = [...(rows[waveOf.get(spec.id) - 1] ?? []), spec.title];
  return rows.map((row) => row.join(", ")).join(" → ");
}

/** As the journal knows a plan once its tasks have started. */
const begun = (text, options = {}, status = "pending") =>
  specs(text, options).map((spec) => ({ ...spec, spec, worked: true, started: true, status }));

const among = (files) => ({
  read: (path) => files[path] ?? null,
  list: (folder) => [
    ...new Set(
      Object.keys(files).flatMap((path) =>
        path.startsWith(`${folder}/`) ? path.slice(folder.length + 1).split("/")[0] : [],
      ),
    ),
  ],
});

describe("numbered headings", () => {
  test.each([
    ["阶段一：基础", "阶段十二：界面"],
    ["第1天", "第２天"],
    ["Этап 1. Основа", "Этап 2. Экраны"],
    ["2단계", "3단계"],
    ["Vaihe 1", "Vaihe 2"],
    ["Giai đoạn 1: A", "Giai đoạn 2: B"],
    ["المرحلة ٩", "المرحلة ١٠"],
    ["1st week", "2nd week"],
    ["🚀 **Phase IV**", "Phase IX"],
    ["Part One", "Part Two"],
    ["v0.9", "v0.10"],
    ["1️⃣ Store", "2️⃣ Screens"],
    ["一、基础", "二、界面"],
    ["Q4 2030", "Q1 2031"],
  ])("%s comes before %s", (first, second) => {
    const [a, b] = [`## ${first}\n- [ ] a\n- [ ] b\n`, `## ${second}\n- [ ] c\n`];
    expect(runs(a + b)).toBe("a, b → c");
    if (!first.startsWith("Q")) expect(runs(b + a)).toBe("a, b → c");
  });

  test("priorities, and headings that only hold a number, set no order", () => {
    expect(runs("## P0\n- [ ] a\n## P1\n- [ ] b")).toBe("a, b");
    expect(runs("## 500 errors\n- [ ] a\n## 404 page\n- [ ] b\n## Issue #42\n- [ ] c\n## Issue #17\n- [ ] d")).toBe(
      "a, b, c, d",
    );
    expect(runs("## Python 3 port\n- [ ] a\n## HTTP 2 support\n- [ ] b")).toBe("a, b");
    expect(["2024 plans", "Add 3 tests"].map((title) => labelOf(title)?.kind)).toEqual([null, null]);
  });

  test("bold lines, subsections and a closing section are kept to", () => {
    expect(runs("**Phase 1: A**\n\nProse.\n\n- [ ] a\n\n**Phase 2: B**\n- [ ] b")).toBe("a → b");
    const nested =
      "## Phase 1\n### 1.1 A\n- [ ] a\n### 1.2 B\n- [ ] b\n## Phase 2\n- [ ] c\n## Bugs\n- [ ] d\n## Release\n- [ ] e";
    expect(runs(nested)).toBe("a, d → b → c → e");
  });

  test("a phase that is marked done is done, unless every heading has that tick", () => {
    expect(runs("## Phase 1 ✅\n- [ ] a\n## Phase 2\n**Status:** Complete\n- [ ] b\n## Phase 3\n- [ ] c")).toBe("c");
    expect(runs("## ✅ Phase 1\n- [ ] a\n## ✅ Phase 2\n- [ ] b")).toBe("a → b");
  });
});

describe("task headings", () => {
  const PLAN = `# Shop
**Goal:** Sell things

## Success criteria
- [ ] People buy

### Task 1: Store
**Files:**
- Create: \`src/store.js\`

- [ ] **Step 1: Write it**

\`\`\`md
### Task 9: An example
\`\`\`

- [ ] **Step 2: Commit**

### Task 2: Review {agent=human}
After Task 3 this gets easier.

- [ ] 1. Read it
- [ ] 2. Commit

### Task 3: Search criteria
Add a filter.
`;

  test("are each one task, with its steps, prose and code as its text", () => {
    expect(runs(PLAN)).toBe("Task 1: Store → Task 2: Review → Task 3: Search criteria");
    const [store, review] = specs(PLAN);
    expect(store).toMatchObject({ id: "task-1", keyFiles: ["src/store.js"], items: { length: 2 } });
    expect([store.description, store.context]).toEqual([
      expect.stringContaining("### Task 9"),
      expect.stringContaining("Sell things"),
    ]);
    expect(review.agent).toBe("human");
    expect(read(PLAN).doubts).toEqual([expect.stringMatching(/"Success criteria" are criteria.*line 5/)]);
  });

  test("with no place for a status change no byte, and are done by the journal's word while their text is theirs", () => {
    expect(written(PLAN, { "task-3": "done" })).toBe(PLAN);
    const known = begun(PLAN, {}, "done").slice(2);
    expect(sketch(PLAN.replace("a filter", "a quick filter"), { known }).at(-1)).toMatch(/^task-3 done/);
    expect(sketch(PLAN.replace(/Search criteria.*/s, "Pay\nTake cards."), { known }).at(-1)).toMatch(/^task-3 pending/);
  });

  test("go by ids or by their layout in any language, and wait for a later one that they name", () => {
    expect(sketch("## AUTH-1: a\nDepends on: AUTH-2\n## AUTH-2: b\n## AUTH-3: c")).toEqual([
      "AUTH-1 pending < AUTH-2",
      "AUTH-2 pending",
      "AUTH-3 pending < AUTH-1,AUTH-2",
    ]);
    expect(
      runs("## Työ 1: a\n- [ ] Askel 1: x\n- [ ] Askel 2: y\n## Työ 2: b\n- [ ] Askel 1: x\n- [ ] Askel 2: y"),
    ).toBe("Työ 1: a → Työ 2: b");
    expect(
      sketch("## Login\nStatus: done\n## Export\nStatus: todo\n## Import\nStatus: todo").map((it) => it.split(" ")[1]),
    ).toEqual(["done", "pending", "pending"]);
  });

  test("are any numbered ones whose boxes are steps, such as a commit", () => {
    expect(runs("## Phase 1: a\n- [ ] Write it\n- [ ] Commit and push\n## Phase 2: b\n- [ ] More")).toBe(
      "Phase 1: a → Phase 2: b",
    );
    expect(runs("## Phase 1\n- [ ] Task 1: a\n- [ ] Task 2: b\n## Phase 2\n- [ ] c")).toBe("Task 1: a → Task 2: b → c");
  });

  test("are written in the file's own words", () => {
    const text = "## T-1 a\nStatus: **SHIPPED**\n## T-2 b\nStatus: **TODO**\n## T-4 d\nStatus: Needs a sketch";
    expect(sketch(text).at(-1)).toMatch(/^T-4 blocked/);
    expect(written(text, { "T-2": "done" })).toBe(text.replace("TODO", "SHIPPED"));
    const [open, done] = ["🔴 Не начато", "✅ Готово"].map((status) => `## Задача 3\nСтатус: ${status}`);
    expect(written(open, { "task-3": "done" })).toBe(done);
  });

  test.each([
    "Show ❌ on a failed upload",
    "Show ✅ when saved",
    "Add a state (pending)",
    "API ✅ / UI ⏳",
    "Backend (Done: 1/3)",
    "Recurring payments",
    "Reply\nstatus: done\nStatus: 201 Created",
  ])("keep %j as their text", (title) => {
    const text = `## Task 1: ${title}\n## Task 2: b`;
    expect([sketch(text)[0], specs(text)[0].description]).toEqual([
      "task-1 pending",
      `Task 1: ${title.replace("\n", "\n\n")}`,
    ]);
    expect(written(text, { "task-1": "done" })).toBe(text);
  });

  test("that have landed stay so when they are renumbered, and are opened by any one of their places", () => {
    const known = begun("## Task 1: Store\nIn a file\n## Task 2: Show\nAs a list", {}, "done");
    const renumbered = "## Task 1: Store it\nIn a file too\n## Task 2: Store\nIn a file\n## Task 3: Show\nAs a list";
    expect(read(renumbered, { known }).tasks.map(({ status }) => status)).toEqual(["pending", "done", "done"]);
    const text = "- [x] Task 1: a\n## Task 1: a\nStatus: TODO";
    const seenDone = begun(text).map((task) => ({ ...task, seen: "done" }));
    expect([sketch(text), sketch(text, { known: seenDone })]).toEqual([["task-1 done"], ["task-1 pending"]]);
  });

  test("whose title asks for failing tests run with the next", () => {
    expect(runs("## Task 1: Write failing tests\n- [ ] Cover it\n## Task 2: Build\n- [ ] Do it\n## Task 3: Docs")).toBe(
      "Task 2: Build → Task 3: Docs",
    );
  });

  test("take one more, with the next number", () => {
    const { text, id } = new BacklogText("## T-009: a\n- [ ] x\n\n## Notes\n", "plan.md").withTask(
      { text: "b\nIn full", after: [] },
      [],
    );
    expect([id, text]).toEqual(["T-010", "## T-009: a\n- [ ] x\n\n## T-010: b\n\nIn full\n\n- [ ] b\n\n## Notes\n"]);
  });

  test("have ralphex's validation commands as checks, and superpowers' ledger as statuses", () => {
    expect(specs(`## Validation Commands\n- \`go test ./...\`\n${PLAN}`).map(({ checks }) => checks)).toEqual(
      Array(3).fill(["go test ./..."]),
    );
    const statuses = (files) =>
      read(PLAN, { neighbours: among(files) }, "docs/superpowers/plans/shop.md").tasks.map(({ status }) => status);
    expect(statuses({ ".superpowers/sdd/shop/progress.md": "Task 1: complete (a..b)" })).toEqual([
      "done",
      "pending",
      "pending",
    ]);
    expect(statuses({ ".superpowers/sdd/progress.md": "Plan: other.md\nTask 1: complete" })).not.toContain("done");
  });
});

describe("what is not work", () => {
  test.each([
    "## Success Criteria\n- [ ] no",
    "## 7. Definition of Done\n- [ ] no",
    "## 验收标准\n- [ ] no",
    "## Phase 1 exit criteria\n- [ ] no",
    "**Acceptance criteria:**\n- [ ] no",
    "## Before every PR\n- [ ] no",
    "Marks:\n- [ ] Not started\n- [~] In progress\n- [x] Done",
    "## Out of scope\n- [ ] no",
    "## Icebox\n- [ ] no",
    "- [ ] ~~no~~",
    "- [-] WON'T DO **no**",
    "- [-] no — N/A: the proxy has one",
    "- [ ] no (won't fix)",
    "- [ ] no — blocked on a licence",
    "- [ ] no\n  - [x] one\n  - [ ] two\n    - [x] three",
    "`[~]` = cancelled\n\n- [~] no",
  ])("does not run: %j", (text) => expect(runs(`## Work\n- [ ] a\n\n${text}`)).toBe("a"));

  test.each([
    "- [ ] Show cancelled orders",
    "- [ ] Print N/A for a missing price",
    "- [ ] SKIP LOCKED support",
    "- [ ] Fix the flaky test (skipped)",
    "- [ ] Orders stick in the (cancelled) state",
    "- [ ] Fix requests blocked by CORS",
    "## Rate limits for each endpoint\n- [ ] b",
    "## Not yet started\n- [ ] b",
    "## Phase 3: Files\n- [ ] b",
    "## GPT-4 support\n- [ ] b",
    "## Tasks 2025\n- [ ] b",
    "- [ ] b\n## Install\n### Step 1: Clone\ngit clone\n### Step 2: Build\nmake",
    "- [ ] b\n\n| # | Endpoint | Status |\n|-|-|-|\n| 1 | / | 200 |\n| 2 | /a | 404 |\n| 3 | /b | 201 |",
    "- [ ] ~~Poll~~ Use a socket",
    "## Chart legend\n- [ ] b",
    "## Search criteria\n- [ ] b",
    "## Phase 5: Acceptance criteria editor\n- [ ] b",
    "**Files:**\n- src/a.ts\n\n- [ ] b",
  ])("is not seen in %j", (text) => expect(runs(`## Work\n- [ ] a\n\n${text}`)).toMatch(/^a, ./));

  test("a parent that is done by its children is opened with them", () => {
    expect(written("- [ ] a {#a}\n  - [x] b\n", { a: "pending" })).toBe("- [ ] a {#a}\n  - [ ] b\n");
  });

  test("a summary is ticked with its section, and stands for one that has no boxes", () => {
    const text =
      "## Overview\n- [ ] Phase 1: Store\n- [ ] Phase 2: Show\n## Phase 1: Store\n- [ ] a {#a}\n## Phase 2: Show\nA list view.\n";
    expect(runs(text)).toBe("a → Phase 2: Show");
    expect(specs(text)[0].description).toContain("A list view.");
    expect(written(text, { a: "done" })).toBe(text.replace("[ ] Phase 1", "[x] Phase 1").replace("[ ] a", "[x] a"));
  });

  test("boxes with a section of notes each are the tasks, and one is added only where it runs", () => {
    expect(runs("- [ ] Search\n- [ ] Billing\n## Search\nUse an index.\n## Billing\nUse cards.")).toBe(
      "Search, Billing",
    );
    const { text } = new BacklogText("## Todo\n- [x] a\n## Icebox\n- [ ] b\n", "a.md").withTask(
      { text: "c", after: [] },
      [],
    );
    expect(runs(text)).toBe("c");
  });

  test("phases whose only boxes are criteria are the tasks themselves", () => {
    expect(
      runs("## Phase 1: Core\n1. Store\n2. Command\n## Phase 2: More\n- Docs\n## Success Criteria\n- [ ] Fast"),
    ).toBe("Phase 1: Core → Phase 2: More");
  });
});

test("dependencies are read from a task's text, and numbers that are none are not", () => {
  expect(runs("- [ ] b (depends: #T1) #T2\n- [ ] a #T1")).toBe("a #T1 → b (depends: #T1) #T2");
  expect(runs("- [ ] a #T1\n- [ ] b (after #T1) #T2\n- [ ] c (depends: #T1 #T2)").split(" → ")).toHaveLength(3);
  expect(runs("## Task 1: a\nDependencies: None, Task 2 builds on this\n## Task 2: b")).toBe("Task 1: a → Task 2: b");
  expect(runs("- [ ] Store\n- [ ] Show\n  - Depends on: Store")).toBe("Store → Show");
  expect(runs("- [ ] A-1 a\n- [ ] A-2 b\n- [ ] A-3 c, blocked by A-1 and A-2")).toMatch(/^A-1 a, A-2 b → /);
  expect(runs("- [ ] #1 a\n- [ ] #2 b, after 1 hour\n- [ ] #3 needs 2 days")).not.toContain("→");
  expect(runs("- [ ] a (after #T2) #T1\n- [ ] b (after #T1) #T2")).toMatch(/^a .* → b /);
});

test("braces count wherever they stand, but in code, and a slip in a key gets a suggestion", () => {
  for (const text of [
    'Wire {#w check="x"}.',
    '{#w} Wire {check="x"} up',
    "Wire\n  {#w check=“x”}",
    'Wire {#w}\n  - [ ] Works {check="x"}',
  ])
    expect(specs(`- [ ] ${text}`), text).toMatchObject([{ id: "w", checks: ["x"] }]);
  expect(specs("- [ ] Show `{#a check=b}` and {#if c} with size={model=1}")[0]).toMatchObject({
    checks: [],
    model: null,
  });
  expect(() => read("- [ ] a {dependecies=b}")).toThrow(/Did you mean after/);
  expect(() => read('- [ ] a {checks="b"} now')).toThrow(/Did you mean check/);
  expect(read(JSON.stringify([{ id: "a", title: "a", check: "x", dependecies: [], owner: "me" }])).doubts).toEqual([
    'The key "check" on line 1 is ignored. Did you mean checks?',
    'The key "dependecies" on line 1 is ignored. Did you mean dependencies?',
  ]);
});

describe("tables", () => {
  const rows = (...lines) => ["| # | Task | Needs | Status |", "|-|-|-|-|", ...lines].join("\n");

  test("go by their dependencies, and an empty status gets the column's own word", () => {
    const text = `## Risks\n| # | Risk |\n|-|-|\n| 1 | Rain |\n## Work\n${rows("| 1 | a | | Done |", "| 2 | b | 1 | |", "| 3 | c \\| d | - | ? |", "| 4 | ~~e~~ | 1-2 | |")}`;
    expect(sketch(text)).toEqual(["1 done", "2 pending < 1", "3 blocked", "4 skipped < 1,2"]);
    expect(written(text, { 2: "done" })).toBe(text.replace("| 1 | |", "| 1 | Done|"));
  });

  test("beside as many boxes are refused, with the flags that choose", () => {
    const text = `${rows("| 1 | a | | |", "| 2 | b | | |")}\n\n- [ ] c`;
    expect(() => read(text)).toThrow(/2 rows of tasks.*unclear.*--read-as table or --read-as checklist/);
    expect([runs(text, { readAs: "table" }), runs(text, { readAs: "checklist" })]).toEqual(["a, b", "c"]);
    expect(() => read(text, { readAs: "tabel" })).toThrow(/Did you mean table/);
  });
});

test.each([
  ["# Plan\n**Status:** Completed\n\n- [ ] a", /its own status is "Completed".*1 open item.*--read-as checklist/],
  [
    "## Task 1\n## Task 2\n## Also\n- [ ] a\n- [ ] b\n- [ ] c",
    /2 task headings, and open boxes.*--read-as headings or --read-as checklist/,
  ],
  [
    "## 1. Goals\n- Fast\n## 2. Users\n- Many",
    /It has 2 headings, 2 plain list items.*--read-as headings.*whilly tasks plan\.md/,
  ],
  [
    "## Phase 1\n- [x] a\n## Phase 2\n- b\n## Phase 3\n- c",
    /2 of its 3 numbered parts.*--read-as checklist or --read-as phases/,
  ],
  ["## Success criteria\n- [ ] a", /are criteria, and run only with --read-as boxes: line 2/],
])("nothing is spent on %j", (text, message) => expect(() => read(text, {}, "plan.md")).toThrow(message));

test("a plan that has begun keeps its tasks and their ids", () => {
  const text = "## Success criteria\n- [ ] Fine\n### Task 1: a\n- [ ] Write\n- [ ] Commit\n";
  const known = begun(text, { readAs: "boxes" });
  expect(specs(text, { known }).map(({ id }) => id)).toEqual(known.map(({ id }) => id));
  expect(read(text, { known }).doubts[0]).toMatch(/read as boxes, as it was when its plan began/);
  expect(specs("### Task 1: other\n- [ ] New", { known })).toMatchObject([{ id: "task-1" }]);

  const marked = "## Phase 1 ✅\n- [ ] a\n- [ ] b (won't do)\n- [ ] c\n  - [x] d";
  expect(runs(marked, { known: begun(marked, { readAs: "boxes" }), byMarks: true })).toBe("a, b (won't do), c");

  const spec = { id: "wire-it-up-0a1b2c", title: "Wire it up {#wire}.", description: "Wire it up {#wire}." };
  expect(sketch("- [ ] Wire it up {#wire}.\n- [ ] b {#b after=wire}", { known: [{ ...spec, spec }] })).toEqual([
    "wire-it-up-0a1b2c pending",
    "b pending < wire-it-up-0a1b2c",
  ]);
});

test("GSD's plans have their files' text and waves, and what is not planned is held", () => {
  const plan = (wave, more = "") =>
    `---\nphase: 01-a\nplan: 01\nwave: ${wave}\n${more}---\n<objective>Lay the floor</objective>`;
  const folder = ".planning/phases/01-a";
  const neighbours = among({
    [`${folder}/01-01-SUMMARY.md`]: "Done",
    [`${folder}/01-02-PLAN.md`]: plan(2, "files_modified: [src/a.ts]\n"),
    [`${folder}/01-03-PLAN.md`]: plan(2, "autonomous: false\n"),
    [`${folder}/01-04-PLAN.md`]: plan(3, 'depends_on: ["02"]\n'),
  });
  const text = `### Phase 1: A\n${[1, 2, 3, 4].map((n) => `- [ ] 01-0${n}-PLAN.md — p\n`).join("")}### Phase 2: B\n- [ ] 02-01: TBD\n`;
  const { tasks } = read(text, { neighbours }, ".planning/ROADMAP.md");
  expect(tasks.map(({ spec, status }) => `${spec.id} ${status} ${spec.dependencies}`)).toEqual([
    "01-01 done ",
    "01-02 pending 01-01",
    "01-03 pending 01-01",
    "01-04 pending 01-02,01-03",
    "02-01 blocked 01-04",
  ]);
  expect(tasks[1].spec).toMatchObject({
    description: expect.stringContaining("Lay the floor"),
    keyFiles: expect.arrayContaining(["src/a.ts"]),
  });
  expect(tasks[2].spec.review).toBe(true);
  expect(specs(plan(1), {}, `${folder}/01-02-PLAN.md`)).toMatchObject([{ id: "01-02" }]);
});

test("beads go by their blockers and their priority, and an epic or a message is no task", () => {
  const link = (type, id) => ({ depends_on_id: id, type });
  const text = [
    { id: "x-3", dependencies: [link("blocks", "x-2"), link("related", "x-9"), link("parent-child", "x-e")] },
    { id: "x-e", issue_type: "epic", dependencies: [link("blocks", "x-1"), link("blocks", "x-3")] },
    { id: "x-1", status: "closed" },
    { id: "x-2", priority: 0 },
    { id: "x-4", status: "deferred" },
    { id: "x-5", status: "hooked" },
    { id: "x-6", issue_type: "message" },
    { id: "x-7", status: "tombstone" },
    { _type: "memory", key: "k" },
  ].map((issue) => JSON.stringify({ title: "t", status: "open", issue_type: "task", ...issue }));
  expect(sketch(text.join("\n"))).toEqual([
    "x-3 pending < x-1,x-2",
    "x-1 done",
    "x-2 pending",
    "x-4 skipped",
    "x-5 blocked",
  ]);
  expect(() => read(`${text[0]}\n{"id": 1,,}`, {}, "a.jsonl")).toThrow(/^a\.jsonl:2:\d+: invalid JSON/);
});

test("BMAD's stories have their files or their epic's text, and end at review until they are merged", () => {
  const text =
    "story_location: {project-root}/out/stories\ndevelopment_status:\n  epic-1: in-progress\n  1-1-log-in: ready-for-dev\n  1-2-pay: backlog\n";
  const neighbours = among({
    "out/stories/1-1-log-in.md": "Status: ready-for-dev\nUse a form",
    "planning-artifacts/epics.md": "### Story 1.2: Pay\nTake cards\n### Story 1.3: Other",
  });
  expect(specs(text, { neighbours }, "out/sprint-status.yaml").map(({ description }) => description)).toEqual([
    "Log in\n\nFrom out/stories/1-1-log-in.md:\n\nUse a form",
    "Pay\n\nFrom planning-artifacts/epics.md:\n\n### Story 1.2: Pay\nTake cards",
  ]);
  expect(written(text, { "1-1-log-in": "merged", "1-2-pay": "done" })).toBe(
    text.replace("ready-for-dev", "done").replace("backlog", "review"),
  );
});

test("a feature list is read and written in its own dialect", () => {
  const list = (...features) =>
    JSON.stringify({ features: features.map((feature, id) => ({ id, name: "n", ...feature })) });
  const statuses = (text) => read(text).tasks.map(({ status }) => status);
  expect(
    statuses(list({ passes: false, skip: true }, { status: "failing" }, { status: "spec_ready" }, { done: true })),
  ).toEqual(["skipped", "pending", "pending", "done"]);
  expect(written(list({ status: "failing" }), { 0: "done" })).toBe(list({ status: "passing" }));
  expect(written(list({ status: "Todo" }), { 0: "in_progress" })).toBe(list({ status: "Todo" }));
  expect(statuses('[{"description": "a", "complete": true}]')).toEqual(["done"]);
  expect(read(list({ status: "completed", passes: false })).doubts).toEqual([expect.stringMatching(/disagree.*: 0/)]);
  const single = JSON.stringify({
    rules: { one_feature_at_a_time: true },
    features: [1, 2].map((id) => ({ id, title: "t", priority: "high", status: "pending" })),
  });
  expect(sketch(single)).toEqual(["1 pending", "2 pending < 1"]);
});
