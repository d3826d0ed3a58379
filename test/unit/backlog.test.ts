import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { FileSource } from "../../src/backlog/file-source.ts";
import { whillyJson } from "../../src/backlog/whilly-json.ts";
import { UserError } from "../../src/core/errors.ts";
import { STATUSES } from "../../src/core/task.ts";
import { sandbox } from "../support/project.ts";

const parse = (value) =>
  whillyJson.parse(typeof value === "string" ? value : JSON.stringify(value, null, 1), "tasks.json");
const plan = (...tasks) => ({ tasks: tasks.map((task) => ({ description: "x", ...task })) });

test("an id and a description are all that a task needs", () => {
  const [{ spec, status }] = parse(plan({ id: "A", description: "Title line\nand more" })).tasks;
  expect(status).toBe("pending");
  expect(spec).toMatchObject({ id: "A", title: "Title line", description: "Title line\nand more", dependencies: [] });
});

test("loose spellings read like the strict ones", () => {
  const loose = `[ // a comment
    {"ID": 1, "Description": "one", "Status": " DONE ", "priority": "High", "phase": 2, "agent": null},
    {"id": "2", "title": "two", "dependsOn": 1, "keyFiles": "a.ts", "status": "In Progress",},
  ]`;
  const strict = plan(
    { id: "1", description: "one", status: "done", priority: "high", phase: "2" },
    { id: "2", description: "two", dependencies: ["1"], key_files: ["a.ts"], status: "in_progress" },
  );
  expect(parse(loose)).toEqual(parse(strict));
});

test.each([
  ["", /tasks.json: the file is empty/],
  ['{"tasks": [\n{"id": "A"}\n{"id": "B"}]}', /tasks.json:3:1: invalid JSON: a comma/],
  ["{'tasks': []}", /tasks.json:1:2: .*double quotes/],
  ["[".repeat(200_000), /nested too deeply/],
  [{ userStories: [] }, /no tasks were found/],
  [{ tasks: [] }, /no tasks were found/],
  [{ tasks: ["do it"] }, /tasks.json:3:3: task 1 should be an object/],
  [plan({}), /task 1: "id" is missing/],
  [{ tasks: [{ id: "A" }] }, /task "A": "description" is missing/],
  [plan({ id: "A\nB" }), /"id" should be one line/],
  [plan({ id: "A", status: "finished?" }), /tasks.json:6:\d+: task "A": "status" is "finished\?", not one of pending/],
  [plan({ id: "A", dependencies: [{}] }), /"dependencies" should hold only text/],
  [plan({ id: "A" }, { id: "A" }), /tasks.json:7:3: the id "A" is used twice/],
  [plan({ id: "A" }, { id: "B", dependencies: ["a"] }), /"B" depends on "a".*Did you mean "A"/],
  [plan({ id: "A", dependencies: ["A"] }), /cycle: A → A/],
  [
    plan({ id: "X", dependencies: ["A"] }, { id: "A", dependencies: ["B"] }, { id: "B", dependencies: ["A"] }),
    /cycle: A → B → A\./,
  ],
  [{ tasks: Array(100_001).fill(0) }, /over the limit of 100000/],
])("bad backlog %# is refused with its place and cause", (value, message) => {
  expect(() => parse(value)).toThrow(message);
  expect(() => parse(value)).toThrow(UserError);
});

test("writing statuses back changes no other byte", () => {
  const extras = fc.dictionary(
    fc.constantFrom("note", "owner", "meta"),
    fc.oneof(fc.string({ unit: "grapheme" }), fc.constant({ status: "pending", id: "T0" })),
  );
  const entries = fc.array(
    fc.record({ extras, was: fc.constantFrom(...STATUSES), now: fc.option(fc.constantFrom(...STATUSES)) }),
    { minLength: 1 },
  );
  fc.assert(
    fc.property(entries, fc.constantFrom(0, 2, "\t"), fc.constantFrom("\n", "\r\n"), (tasks, indent, lineEnd) => {
      const text = (statusOf) => {
        const list = tasks.map((task, index) => ({
          ...task.extras,
          id: `T${index}`,
          status: statusOf(task),
          description: '"status": "x"',
        }));
        return `// mine\n${JSON.stringify({ status: "draft", tasks: list, last: 1 }, null, indent)}`.replaceAll(
          "\n",
          lineEnd,
        );
      };
      const changes = new Map(tasks.flatMap(({ now }, index) => (now ? [[`T${index}`, now]] : [])));
      expect(
        whillyJson.withStatuses(
          text(({ was }) => was),
          changes,
        ),
      ).toBe(text(({ was, now }) => now ?? was));
    }),
    { seed: 3 },
  );
});

test.each([
  ['[{"id": "A", "description": "x"}]', '[{"id": "A", "description": "x", "status": "done"}]'],
  ['[{"id":"A","description":"x"}]', '[{"id":"A","description":"x","status":"done"}]'],
  ['[{\r\n\t"id": "A",\r\n\t"n": 1.50\r\n}]', '[{\r\n\t"id": "A",\r\n\t"n": 1.50,\r\n\t"status": "done"\r\n}]'],
  ['[{"id": "A", "Status": "PENDING"}]', '[{"id": "A", "Status": "DONE"}]'],
  ['[{"id": "A", "status": null}]', '[{"id": "A", "status": "done"}]'],
])("a status is written in the file's own manner: %j", (before, after) => {
  expect(whillyJson.withStatuses(before, new Map([["A", "done"]]))).toBe(after);
});

describe("the file", () => {
  const text = (status) => `[{"id": "A", "description": "Привет", "status": "${status}"}]`;
  const done = new Map([["A", "done"]]);

  test.each([
    ["UTF-8 with a BOM", (content) => Buffer.from(`\uFEFF${content}`)],
    ["UTF-16 LE", (content) => Buffer.from(`\uFEFF${content}`, "utf16le")],
    ["UTF-16 BE", (content) => Buffer.from(`\uFEFF${content}`, "utf16le").swap16()],
  ])("keeps its encoding, mode and link: %s", (_, encode) => {
    const { root, write } = sandbox();
    write("real/tasks.json", encode(text("pending")), 0o640);
    fs.symlinkSync("real/tasks.json", `${root}/tasks.json`);
    const source = new FileSource(root, "tasks.json");
    expect(source.read().tasks[0].spec.title).toBe("Привет");
    expect(source.write(done)).toBe(true);
    expect(fs.readFileSync(`${root}/real/tasks.json`)).toEqual(encode(text("done")));
    expect(fs.statSync(`${root}/real/tasks.json`).mode & 0o777).toBe(0o640);
    expect(fs.readdirSync(`${root}/real`)).toEqual(["tasks.json"]);
    expect(source.changed()).toBe(false);
  });

  test("is not written over a person's newer save", () => {
    const { root, write, read } = sandbox();
    write("tasks.json", text("pending"));
    const source = new FileSource(root, "tasks.json");
    source.read();
    write("tasks.json", text("skipped"));
    expect(source.write(done)).toBe(false);
    expect(read("tasks.json")).toBe(text("skipped"));
    expect(source.changed()).toBe(true);
  });

  test("is refused in a legacy encoding, which a write would garble", () => {
    const { root, write } = sandbox();
    write("tasks.json", Buffer.from('[\n{"id": "A", "description": "café"}]', "latin1"));
    expect(() => new FileSource(root, "tasks.json").read()).toThrow(/tasks.json:2: this is not UTF-8/);
  });
});
