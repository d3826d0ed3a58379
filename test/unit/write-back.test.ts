import fc from "fast-check";
import { expect, test } from "vitest";
import { BacklogText } from "../../src/backlog/backlog-text.ts";
import { rings } from "../../src/core/graph.ts";
import { outcomes, read } from "../support/backlogs.ts";

// Each format is printed from a model. Writing to the print of one model must give the print of the changed model.

const box = (done) => (done ? "[x]" : "[ ]");
const word = (done) => (done ? "done" : "pending");
const allDone = (group) => group.every(({ done }) => done);
const eachLeaf = (groups, print) =>
  groups.flatMap((group, g) => group.map((leaf, l) => print(leaf, `${g + 1}.${l + 1}`, g + 1)));
const decoy = { status: "pending", passes: false, id: "1.1" };

const FORMATS = {
  checklist: (groups, { bullet, indent }) =>
    groups.flatMap((group, g) => [
      `## Part ${g}`,
      ...group.flatMap(({ done, noise }, l) => [
        `${bullet} ${box(done)} Do ${g} ${l} [ ] ${noise}  `,
        `${indent}- [ ] criterion`,
        "```",
        "- [ ] no",
        "```",
      ]),
    ]),
  "spec-kit": (groups, { bullet, indent }) =>
    groups.flatMap((group, g) => [
      `## Phase ${g}`,
      ...group.flatMap(({ done, noise }, l) => [
        `${bullet} ${box(done)} T${g}0${l} [P] Do ${noise}`,
        `${indent}wrapped [ ]`,
      ]),
    ]),
  kiro: (groups, { bullet, indent }) =>
    groups.flatMap((group, g) => [
      `${bullet} ${box(allDone(group))} ${g + 1}. Parent`,
      ...group.map(({ done, noise }, l) => `${indent}${bullet} ${box(done)} ${g + 1}.${l + 1} Do ${noise}`),
    ]),
  headings: (groups, { bullet }) =>
    groups.flatMap((group, g) => [
      `### Task ${g + 1}: Part`,
      `**Status:** ${allDone(group) ? "Done" : "Pending"}`,
      ...group.flatMap(({ done, noise }, l) => [
        `${bullet} ${box(done)} **Step ${l + 1}: Do ${g} ${noise}**`,
        "```",
        "### Task 9",
        "- [ ] no",
        "```",
      ]),
    ]),
  "headings with criteria": (groups, { bullet }) => [
    "## Progress",
    ...eachLeaf(groups, ({ done }, id) => `${bullet} ${box(done)} Задача ${id}`),
    ...eachLeaf(
      groups,
      ({ done, noise }, id) =>
        `## ${done ? "✅" : "⬜"} Задача ${id}. Сделать\n${noise}.\n\nКритерии приёмки:\n${bullet} ${box(done)} Работает`,
    ),
  ],
  ralphex: (groups, { bullet }) => [
    `## Success criteria\n${bullet} [ ] Fine\n## Validation Commands\n${bullet} \`true\``,
    ...groups.flatMap((group, g) => [
      `### Iteration ${g + 1}a: Part`,
      ...group.map(({ done, noise }, l) => `${bullet} ${box(done)} Do ${g} ${l} ${noise}`),
    ]),
  ],
  table: (groups) =>
    groups.flatMap((group, g) => [
      `## Phase ${g + 1}\n\n| # | Task | Status |\n|---|---|:-:|`,
      ...group.map(
        ({ done, noise }, l) => `| ${g + 1}.${l + 1} | Do ${noise} done |  ${done ? "✅ 已完成" : "⬜ 待办"} |`,
      ),
    ]),
  gsd: (groups, { bullet }) => [
    "## Phases",
    ...groups.map((group, g) => `${bullet} ${box(allDone(group))} **Phase ${g + 1}: Part** - of it`),
    ...groups.flatMap((group, g) => [
      `### Phase ${g + 1}: Part`,
      ...group.map(({ done, noise }, l) => `${bullet} ${box(done)} 0${g + 1}-0${l + 1}-PLAN.md — Do ${noise}`),
    ]),
  ],
  openspec: (groups, { bullet }) =>
    groups.flatMap((group, g) => [
      `## ${g + 1}. Part`,
      ...group.map(({ done, noise }, l) => `${bullet} ${box(done)} ${g + 1}.${l + 1} Do ${noise}`),
    ]),
  beads: (groups) =>
    groups.flatMap((group, g) => {
      const issue = (id, done, more) =>
        JSON.stringify({ id, decoy, status: done ? "closed" : "open", title: "Do", issue_type: "task", ...more });
      const dependencies = [{ depends_on_id: `e-${g}`, type: "parent-child" }];
      return [
        issue(`e-${g}`, allDone(group)),
        ...group.map(({ done, noise }, l) => issue(`e-${g}.${l}`, done, { description: noise, dependencies })),
      ];
    }),
  bmad: (groups) => [
    "story_location: {project-root}/stories\ndevelopment_status:",
    ...groups.flatMap((group, g) => [
      `  epic-${g + 1}: backlog`,
      ...group.map(({ done }, l) => `  ${g + 1}-${l + 1}-do:   ${done ? "review" : "backlog"} # done`),
    ]),
  ],
  "ralph with statuses": (groups, { indent }) => [
    JSON.stringify(
      {
        rules: { valid_status: ["not-started", "completed"] },
        features: eachLeaf(groups, ({ done, noise }, id) => ({
          decoy,
          id,
          status: done ? "completed" : "not-started",
          passes: done,
          name: `Do ${noise}`,
        })),
      },
      null,
      indent,
    ),
  ],
  ralph: (groups, { indent }) => [
    "// mine",
    JSON.stringify(
      {
        passes: false,
        userStories: eachLeaf(groups, ({ done, noise }, id) => ({ decoy, id, passes: done, title: `Do ${noise}` })),
      },
      null,
      indent,
    ),
  ],
  taskmaster: (groups, { indent }) => {
    const subtasks = (group) =>
      group.map(({ done, noise }, l) => ({ id: l + 1, title: `Do ${noise}`, decoy, status: word(done) }));
    const tasks = groups.map((group, g) => ({
      id: g + 1,
      title: "Parent",
      subtasks: subtasks(group),
      status: word(allDone(group)),
    }));
    return [
      JSON.stringify(
        { other: { tasks: [{ id: 1, title: "Other", status: "pending" }] }, master: { tasks } },
        null,
        indent,
      ),
    ];
  },
  ralphy: (groups) => [
    "# completed: false",
    "tasks:",
    ...eachLeaf(groups, ({ done, noise }, id) =>
      [
        `  - title:   ${JSON.stringify(`${id}: ${noise}`)}`,
        "    details: >",
        "      completed: false",
        "",
        `    completed: ${done}  # mine`,
      ].join("\n"),
    ),
  ],
  whilly: (groups, { indent }) => [
    JSON.stringify(
      {
        status: "draft",
        tasks: eachLeaf(groups, ({ done, noise }, id, phase) => ({
          decoy,
          id,
          phase,
          status: word(done),
          description: `Do ${noise}`,
        })),
      },
      null,
      indent,
    ),
  ],
};

const leaf = fc.record({
  done: fc.boolean(),
  noise: fc.string({ unit: fc.constantFrom(..."aZ é漢🚀\"'[]*#:`<\\"), maxLength: 12 }),
});
const style = fc.record({
  bullet: fc.constantFrom("-", "*", "+"),
  indent: fc.constantFrom("  ", "    ", "\t"),
  lineEnd: fc.constantFrom("\n", "\r\n"),
  last: fc.constantFrom("", "\n"),
});
const model = fc.array(fc.array(leaf, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 4 });
const rounds = fc.array(fc.array(fc.tuple(fc.nat(), fc.constantFrom("done", "pending")), { maxLength: 5 }), {
  maxLength: 3,
});

test.each(Object.entries(FORMATS))(
  "writing to a %s backlog changes its statuses, and no other byte",
  (dialect, print) => {
    const [format] = dialect.split(" ");
    const file = format === "openspec" ? "openspec/changes/a/tasks.md" : "backlog";
    const isFlat = format === "ralph" || format === "ralphy" || dialect === "headings with criteria";
    const property = fc.property(
      model,
      style,
      fc.constantFrom("group", "task"),
      rounds,
      (given, manner, unit, changes) => {
        const groups = structuredClone(given);
        const text = () => `${print(groups, manner).join("\n")}${manner.last}`.replaceAll("\n", manner.lineEnd);
        const content = new BacklogText(text(), file, { unit });
        const ids = content.backlog.tasks.map(({ spec }) => spec.id);
        const leavesOf = unit === "group" && !isFlat ? groups : groups.flat().map((one) => [one]);
        expect([content.backlog.format, ids.length]).toEqual([format, leavesOf.length]);
        for (const round of changes) {
          const wanted = Object.fromEntries(round.map(([n, status]) => [ids[n % ids.length], status]));
          for (const [id, status] of Object.entries(wanted)) {
            const leaves = leavesOf[ids.indexOf(id)];
            // A group that is partly done is pending already, and keeps its ticks.
            if (status === "done" || allDone(leaves)) for (const one of leaves) one.done = status === "done";
          }
          const seenStatuses = content.apply(outcomes(wanted));
          expect(content.text).toBe(text());
          const reread = read(content.text, { unit }, file).tasks.map(({ spec, status, ticks }) => [
            spec.id,
            { status, ticks },
          ]);
          expect([...seenStatuses]).toEqual(reread);
        }
        content.reset();
        for (const one of groups.flat()) one.done = false;
        expect(content.text).toBe(text());
      },
    );
    fc.assert(property, { seed: 5, numRuns: 60 });
  },
);

test("rings are exactly the nodes that reach each other", () => {
  const nodes = [0, 1, 2, 3, 4, 5, 6];
  const graph = fc.array(fc.array(fc.constantFrom(...nodes), { maxLength: 3 }), { minLength: 7, maxLength: 7 });
  const property = fc.property(graph, (edges) => {
    const reach = nodes.map((node) => new Set([node]));
    for (const set of reach) for (const node of set) for (const next of edges[node]) set.add(next);
    const expected = new Set(nodes.map((a) => nodes.filter((b) => reach[a].has(b) && reach[b].has(a)).join("")));
    const found = rings(nodes, (node) => edges[node]).map((ring) => ring.sort().join(""));
    expect(found.sort()).toEqual([...expected].filter((ring) => ring.length > 1).sort());
  });
  fc.assert(property, { seed: 6 });
});
