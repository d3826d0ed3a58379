import { describe, expect, test } from "vitest";
import { BacklogText } from "../../src/backlog/backlog-text.ts";
import { pathsIn } from "../../src/backlog/key-files.ts";
import { UserError } from "../../src/core/errors.ts";
import { read, sketch, written } from "../support/backlogs.ts";

const titles = (text, options = {}) => read(text, options).tasks.map(({ spec }) => spec.title);
const specOf = (text, id, options = {}) => read(text, options).tasks.find(({ spec }) => spec.id === id).spec;
const json = (value) => JSON.stringify(value, null, 2);

const SPEC_KIT = `---
description: "tasks"
---
# Tasks: Shop
- [P] tasks = different files

## Phase 1: Setup
- [X] T001 Make the folders
- [ ] T002 [P] Add the linter in package.json
- [ ] **T003** [P] Add the logger,
  with levels

## Phase 2: Cart (Priority: P1)
**Independent Test**: A cart can be filled.

### Tests for User Story 1
- [ ] T004 [P] [US1] Contract test for POST /cart in tests/cart.test.ts
### Implementation for User Story 1
- [ ] T005 [US1] Write the cart in src/cart.ts
- [ ] T006 [US1] Route it

**Checkpoint**: It works.

## Phase 3: Polish
- [ ] T007 Unit tests for the logger

## Validation
- [ ] All contracts have tests
`;

const KIRO = `# Plan
- [ ] 1. Set up
  - Make the folders
  - _Requirements: 1.4_
- [ ] 2. Storage
- [x] 2.1 Write the table
- [-] 2.2 Write the index
- [ ]* 2.3 Benchmark it
- [x] 3. Old work
  - [ ] 3.1 Never ticked
- [ ] 3. Docs
- [ ]* 4. Extras

## Done when
- [ ] It ships
`;

const subtask = (id, more = {}) => ({ id, title: `Sub ${id}`, status: "pending", dependencies: [], ...more });
const MASTER = [
  {
    id: 1,
    title: "Base",
    status: "in-progress",
    subtasks: [subtask(1, { status: "done" }), subtask(2, { dependencies: [1] }), subtask(3, { status: "cancelled" })],
  },
  {
    id: 2,
    title: "Top",
    status: "pending",
    priority: "high",
    dependencies: [1],
    details: "How",
    testStrategy: "Try it",
    subtasks: [],
  },
];

describe("a checklist", () => {
  test("takes boxes of every kind, and nothing that only looks like one", () => {
    const text = [
      "* [X] star",
      "+ [ ] plus",
      "1. [ ] **number**",
      "  - [ ] criterion",
      "\t- detail",
      "- [2024-01-01] a date",
      "- [x](https://example.com) a link",
      "~~~",
      "- [ ] fenced",
      "~~~",
      "<!--",
      "- [ ] commented",
      "-->",
      "> - [ ] quoted",
      "- [ ]",
      "Then:",
      "\t- [ ] tab",
    ].join("\r\n");
    expect(titles(text)).toEqual(["star", "plus", "number", "tab"]);
    expect(read(text).tasks[2].spec.criteria).toEqual(["criterion\n- detail"]);
    expect(read(text).doubts).toEqual([
      "A box in a quotation is no task: line 14.",
      "A box with no text is no task: line 15.",
    ]);
  });

  test("takes a box with a no-break space, as a web page gives it, for an empty one", () =>
    expect(sketch("- [\u00a0] a {#a}\n-\u00a0[\u00a0]\u00a0b {#b}")).toEqual(["a pending", "b pending"]));

  test("has ids, order and agents in braces, and priority and phases in headings", () => {
    const text =
      '## Low priority\n- [ ] a {#a after=b, c}\n## High Priority\n- [ ] b {#b agent=human check="make b"}\n- [ ] c {x} {#c}';
    expect(sketch(text)).toEqual(["a pending < b,c", "b pending", "c pending"]);
    expect(specOf(text, "b")).toMatchObject({ title: "b", priority: 1, agent: "human", checks: ["make b"] });
    expect([specOf(text, "a").priority, specOf(text, "c").title]).toEqual([3, "c {x}"]);
    const phased = "## Phase 1\n- [ ] a {#a}\n- [ ] b {#b}\n## Phase 2\n- [ ] c {#c}";
    expect(sketch(phased)).toEqual(["a pending", "b pending", "c pending < a,b"]);
    expect(sketch(phased, { unit: "group" })).toEqual(["phase-1(a,b) pending", "phase-2(c) pending < phase-1"]);
    expect(sketch(phased.replace("#a", "#a after=c"))).toEqual(["a pending < c", "b pending", "c pending"]);
  });

  test("names its tasks so that a move, an insertion or a twin changes no id", () => {
    const ids = (text, known = []) => read(text, { known }).tasks.map(({ spec }) => spec.id);
    const before = "## Web\n- [ ] Add login\n- [ ] Write docs\n- [ ] Привет";
    const [login, docs, hello] = ids(before);
    expect(login).toMatch(/^add-login-[0-9a-f]{6}$/);
    expect(ids("- [x] Привет\n- [ ] New\n- [ ] Write docs\n- [ ] Add login")).toEqual([
      hello,
      expect.any(String),
      docs,
      login,
    ]);
    const known = read(before).tasks.map(({ spec }) => ({ ...spec, worked: true }));
    expect(ids(`## Api\n- [ ] Write docs\n${before}`, known)).toEqual([`${docs}-2`, login, docs, hello]);
    expect(ids("## Web\n- [x] Add login with OAuth\n- [x] Something else\n- [ ] Goodbye", known)).toEqual([
      login,
      docs,
      expect.stringMatching(/^goodbye/),
    ]);
  });
});

describe("spec-kit", () => {
  test("is a task for each phase, with its steps, its promises and its files", () => {
    expect(sketch(SPEC_KIT)).toEqual([
      "phase-1(T001,T002,T003) pending",
      "phase-2(T004,T005,T006) pending < phase-1",
      "phase-3(T007) pending < phase-2",
    ]);
    expect(specOf(SPEC_KIT, "phase-2")).toMatchObject({
      criteria: ["A cart can be filled.", "It works."],
      keyFiles: ["tests/cart.test.ts", "src/cart.ts"],
    });
    expect(read(SPEC_KIT).doubts.at(-1)).toMatch(/no number.*line 28/);
  });

  test("by step, runs [P] side by side and joins tests to the work after them", () => {
    expect(sketch(SPEC_KIT, { unit: "task" })).toEqual([
      "T001 done",
      "T002 pending < T001",
      "T003 pending < T001",
      "T005(T004,T005,T006) pending < T002,T003",
      "T007 pending < T005",
    ]);
    expect(specOf(SPEC_KIT, "T003", { unit: "task" })).toMatchObject({
      title: "Add the logger, with levels",
      context: expect.stringContaining("Phase 1: Setup"),
    });
  });

  test("keeps its order across a step that is ticked out of turn", () => {
    expect(sketch("- [ ] T1 a\n- [x] T2 b\n- [ ] T3 c")).toEqual(["T1 pending", "T2 done < T1", "T3 pending < T2,T1"]);
  });

  test("ticks in the file's own letter", () => {
    expect(written(SPEC_KIT, { "phase-1": "done", "phase-2": "failed" })).toBe(
      SPEC_KIT.replace(/\[ \](?= \**T00[23])/g, "[X]"),
    );
  });
});

describe("Kiro", () => {
  test("goes by the numbers, and leaves optional steps out", () => {
    expect(sketch(KIRO, { unit: "task" })).toEqual([
      "1 pending",
      "2.1 done < 1",
      "2.2 in_progress < 2.1,1",
      "2.3 optional < 2.2",
      "3.1 done < 2.2",
      "3-2 pending < 3.1,2.2",
      "4 optional < 3-2",
    ]);
    expect(sketch(KIRO).map((line) => line.split(" ")[0])).toEqual(["1", "2(2.1,2.2)", "3(3.1)", "3-2", "4"]);
    expect(sketch(KIRO, { optional: true })).toContain("2.3 pending < 2");
    expect(specOf(KIRO, "1").description).toBe("Set up\n\n- Make the folders\n- _Requirements: 1.4_");
    expect(specOf(KIRO, "2.2", { unit: "task" }).context).toContain("Part of 2: Storage");
  });

  test("ticks a parent with its children, and opens it with one", () => {
    const done = written(KIRO, { 2: "done" });
    expect(done).toBe(KIRO.replace("[ ] 2.", "[x] 2.").replace("[-]", "[x]"));
    expect(written(done, { 2.1: "in_progress" }, { unit: "task" })).toBe(
      done.replace("[x] 2. ", "[-] 2. ").replace("[x] 2.1", "[-] 2.1"),
    );
    expect(written(done, { 2.3: "done" }, { optional: true })).toBe(done.replace("[ ]* 2.3", "[x]* 2.3"));
  });

  test("takes a numbered heading for a parent", () => {
    expect(sketch("## 1. Store\n- [ ] 1.1 a\n- [ ] 1.2 b\n## 2. Show\n- [ ] 2.1 c")).toEqual([
      "1(1.1,1.2) pending",
      "2(2.1) pending < 1",
    ]);
  });
});

describe("Task Master", () => {
  test("has subtasks that depend on siblings, and tasks that depend on a parent", () => {
    const expected = ["1.1 done", "1.2 pending < 1.1", "1.3 skipped", "2 pending < 1.1,1.2"];
    expect(sketch(json({ tasks: MASTER }))).toEqual(expected);
    expect(sketch(json({ other: { tasks: [MASTER[1]] }, master: { tasks: MASTER } }))).toEqual(expected);
    expect(sketch(json({ tasks: MASTER }), { unit: "group" })).toEqual(["1(1.1,1.2,1.3) pending", "2 pending < 1"]);
    expect(specOf(json({ tasks: MASTER }), "2")).toMatchObject({
      description: "Top\n\nHow",
      criteria: ["Try it"],
      priority: 1,
    });
  });

  test("asks which tag, where it cannot know", () => {
    const text = json({ one: { tasks: MASTER }, two: { tasks: [{ ...MASTER[1], dependencies: [] }] } });
    expect(() => read(text)).toThrow(/"master" has no tasks. Choose one with --tag: one, two/);
    expect(sketch(text, { tag: "two" })).toEqual(["2 pending"]);
  });

  test("keeps 10.10 apart from 10.1, and survives stale and circular dependencies", () => {
    const floats =
      '{"tasks": [{"id": 10, "title": "t", "subtasks": [{"id": 10.1, "title": "a"}, {"id": 10.10, "title": "b"}]}]}';
    expect(sketch(floats)).toEqual(["10.1 pending", "10.10 pending < 10.1"]);
    const stale = json({
      tasks: [
        {
          id: 1,
          title: "t",
          dependencies: [9],
          subtasks: [subtask(1, { dependencies: [2] }), subtask(2, { dependencies: [1] })],
        },
      ],
    });
    expect(sketch(stale)).toEqual(["1.1 pending", "1.2 pending < 1.1"]);
    expect(read(stale).doubts.join()).toMatch(/ignored: 1 on 9.*ignored: 1.1 on 1.2/);
  });

  test("is written in its own words", () => {
    const statuses = (text) => [...text.matchAll(/"status": "(.*)"/g)].map(([, word]) => word).join(" ");
    const text = json({ tasks: MASTER });
    expect(statuses(written(text, { 1.2: "merged", 2: "in_progress" }))).toBe("done done done cancelled in-progress");
    expect(statuses(written(text, { 1.2: "human_loop", 2: "failed" }))).toBe("pending done review cancelled pending");
  });
});

test("Ralph's stories go by priority, unless they name their dependencies", () => {
  const story = (id, priority, more = {}) => ({ id, title: id, priority, passes: false, ...more });
  expect(sketch(json({ userStories: [story("C", 10), story("A", 2), story("B", 2)] }))).toEqual([
    "C pending < A,B",
    "A pending",
    "B pending",
  ]);
  expect(
    sketch(
      json({ userStories: [story("A", 1, { passes: true }), story("B", 2), story("C", 3, { dependsOn: ["A"] })] }),
    ),
  ).toEqual(["A done", "B pending", "C pending < A"]);
});

test("ralphy's tasks go in order, and a parallel group side by side", () => {
  const task = (id, more = "") => `  - title: "${id}: x"\n    completed: false\n${more}`;
  const group = (n) => `    parallel_group: ${n}\n`;
  const text = `tasks:\n${task(1.1, group(2))}${task(1.2, group(1))}${task(1.3, group(1))}${task(1.4, "    verify:\n      - {command: ls, expect: 1}\n")}`;
  expect(sketch(text)).toEqual(["1.1 pending < 1.2,1.3", "1.2 pending", "1.3 pending", "1.4 pending < 1.1"]);
  expect(specOf(text, "1.4")).toMatchObject({ testSteps: ["command: ls; expect: 1"], checks: [] });
  const named = `tasks:\n setup:\n${task(1.1)}${task(1.2)} work:\n${task(2.1)}`;
  expect(sketch(named, { unit: "group" })).toEqual(["setup(1.1,1.2) pending", "work(2.1) pending < setup"]);
});

describe("failing tests", () => {
  const joined = (text, unit = "task") =>
    read(text, { unit }).tasks.map(({ spec }) => (spec.items ?? [spec]).map(({ id }) => id).join("+"));
  const steps = (...lines) =>
    lines.map((line, index) => (line.startsWith("#") ? line : `- [ ] T${index} ${line}`)).join("\n");

  test.each([
    "Write a failing test for the parser",
    "Add failing unit tests for login",
    "Cover the parser (RED)",
    "Write tests for the parser; they must fail first",
    "Contract test for GET /a (must fail)",
  ])("are joined to the next step: %s", (title) => {
    expect(joined(`- [ ] ${title} {#a}\n- [ ] Build it {#b}\n- [ ] Other {#c}`)).toEqual(["a+b", "c"]);
  });

  test.each([
    "Fix the failing tests",
    "Add retries for failing tests",
    "Write tests for the parser",
    "Write tests that login should fail with a bad password",
    "Write a failing test, then fix the bug",
    "Paint the button red",
  ])("are not seen in: %s", (title) => {
    expect(joined(`- [ ] ${title} {#a}\n- [ ] Build it {#b}`)).toEqual(["a", "b"]);
  });

  test("reach into the next phase, in either unit", () => {
    const text = steps(
      "## Phase 1: Tests First (TDD)",
      "[P] Test a",
      "[P] Test b",
      "## Phase 2: Core",
      "Build a",
      "Build b",
      "## Phase 3",
      "Docs",
    );
    expect([joined(text), joined(text, "group")]).toEqual([
      ["T1+T2+T4+T5", "T7"],
      ["T1+T2+T4+T5", "T7"],
    ]);
  });

  test("reach the step that says it turns them green, with all that lies between", () => {
    const text = steps(
      "## Phase 1",
      "Pin it (RED)",
      "Half of it (GREEN)",
      "## Phase 2",
      "More",
      "T1 now goes GREEN",
      "Docs",
    );
    expect(joined(text)).toEqual(["T1+T2+T4+T5", "T6"]);
  });

  test("follow dependencies where the file has them", () => {
    const tasks = [
      ["A", "Write failing tests"],
      ["B", "Docs"],
      ["C", "Build", "A"],
      ["D", "Ship", "C"],
    ];
    const text = json(tasks.map(([id, description, dependencies]) => ({ id, description, dependencies })));
    expect(sketch(text)).toEqual(["C(A,C) pending", "B pending", "D pending < C"]);
  });
});

test("--only takes a step's or a parent's id, with its prerequisites", () => {
  const running = (options) => read(SPEC_KIT, options).tasks.flatMap(({ spec, leftOut }) => (leftOut ? [] : spec.id));
  expect(running({ only: ["T005"] })).toEqual(["phase-1", "phase-2"]);
  expect(running({ only: ["T003"], unit: "task" })).toEqual(["T001", "T003"]);
  expect(running({ only: ["phase-1"], unit: "task" })).toEqual(["T001", "T002", "T003"]);
  expect(sketch(KIRO, { only: ["4"] }).at(-1)).toBe("4 pending < 3-2");
});

test("a step for a person splits its group", () => {
  const text = "## Phase 1\n- [ ] T1 a\n- [ ] T2 b {agent=human}\n- [ ] T3 c";
  expect(read(text).tasks.map(({ spec }) => [spec.id, spec.agent])).toEqual([
    ["phase-1", null],
    ["phase-1-from-T2", "human"],
    ["phase-1-from-T3", null],
  ]);
});

test("paths are told from words that only look like them", () => {
  const text =
    "Edit `src/a.ts:12`, **lib/b.py**, app/[id]/page.tsx, web/ui/, cmd/x-{a,b}.go and README.md. " +
    "Not and/or, Node.js, /api/users, https://x.org/y.js, e.g. 1.2, *.ts, lib/, @types/node or plan.md.";
  expect(pathsIn(text)).toEqual(["src/a.ts", "lib/b.py", "app/[id]/page.tsx", "web/ui/", "cmd/x-*.go", "README.md"]);
});

test.each([
  ["checklist", "## Open\r\n1. [ ] a\r\n   - detail\r\n## Done\r\n- [x] b", /^new-work/],
  ["spec-kit", SPEC_KIT, /^phase-3$/],
  ["kiro", KIRO, /^5$/],
  ["taskmaster", json({ master: { tasks: MASTER } }), /^3$/],
  ["ralph", json({ userStories: [{ id: "US-001", title: "a", passes: false }] }), /^US-002$/],
  ["ralphy", "tasks:\n  - title: a\n    details: >\n      folded\n\n# end\n", /^new-work/],
  ["whilly", "- id: T-1 # mine\n  description: a # too", /^T-2$/],
])("a task is added to a %s backlog, and nothing else changes", (format, before, id) => {
  const { text, id: given } = new BacklogText(before, "backlog").withTask(
    { text: "New work\nwith: detail", after: [] },
    [],
  );
  const [old, now] = [before, text].map((version) => read(version, { unit: "task" }));
  expect([now.format, given]).toEqual([format, expect.stringMatching(id)]);
  expect(now.tasks.find(({ spec }) => spec.title === "New work").spec.description).toMatch(/with: detail/);
  expect(now.tasks.filter(({ spec }) => spec.title !== "New work")).toEqual(old.tasks);
});

test.each([
  ["TODO.md", "# Notes\nNothing yet.", /TODO.md: no tasks were found.*- \[ \].*"userStories"/],
  ["TODO.md", "```\n- [ ] a", /code block that is never closed is no task: line 1/],
  ["TODO.md", "- [ ] a\n- [ ] b {#b aftr=a}", /TODO.md:2:1: "aftr=a" is not understood.*Did you mean after/],
  ["TODO.md", "- [ ] a {#a}\n- [ ] b {#a}", /TODO.md:2:1: the id "a" is used twice/],
  ["TODO.md", "- [ ] a {#a after=z}", /TODO.md:1:1: task "a" depends on "z"/],
  ["TODO.md", "<<<<<<< ours\n- [x] a\n=======\n- [ ] a\n>>>>>>> theirs", /TODO.md:1: it holds a merge conflict/],
  ["TODO.md", "- [ ] a\n".repeat(100_001), /over the limit of 100000/],
  ["t.yaml", `tasks:\n${"- title: a\n".repeat(100_001)}`, /over the limit of 100000/],
  ["t.yaml", "tasks:\n\t- title: a", /t.yaml:2:1: invalid YAML: it is indented with a tab/],
  ["t.yaml", "tasks:\n  - title: Fix: this", /t.yaml:2:\d+: invalid YAML: .*needs quotes/],
  ["t.yaml", "tasks:\n  - title: a\n    completed: maybe", /t.yaml:3:16: task 1: "completed" should be true or false/],
  ["t.yaml", "tasks: []", /no tasks were found/],
])("bad backlog %# is refused with its place and cause", (file, text, message) => {
  expect(() => read(text, {}, file)).toThrow(message);
  expect(() => read(text, {}, file)).toThrow(UserError);
});
