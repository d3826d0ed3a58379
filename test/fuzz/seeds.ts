import fs from "node:fs";
import path from "node:path";

export const PACKAGE = path.resolve(import.meta.dirname, "../..");

const read = (file) => fs.readFileSync(path.join(PACKAGE, file), "utf8");

export const filesIn = (folder, ending) =>
  fs
    .readdirSync(path.join(PACKAGE, folder))
    .filter((name) => name.endsWith(ending))
    .sort()
    .map((name) => read(`${folder}/${name}`));

export const blocksIn = (page, language) =>
  [...read(`docs/reference/${page}`).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map(
    ([, text]) => text,
  );

const json = (value) => JSON.stringify(value, null, 1);

export const MARKDOWN_BACKLOGS = [
  "# Plan\n\n## Phase 1: Start\n- [ ] Add `src/a.ts` (depends on B)\n  - [ ] it works\n* [x] **B**: Done\n\n```\n- [ ] no\n```\n1. [ ] ~~Last~~\n",
  "# Tasks\n\n## Phase 1: Setup\n- [ ] T001 [P] [US1] Test it in tests/a.py\n- [X] T002 Build (depends on T001)\n\n## Phase 2: More\n### Tests (OPTIONAL)\n- [ ] T003 [P] Polish [spec](spec.md)\n  wrapped\n**Checkpoint**: fine\n",
  "# Implementation Plan\n\n- [ ] 1. Parent\n  - [x] 1.1 Child\n    - _Requirements: 1.1, 2_\n  - [ ]* 1.2 Write tests\n  - [-] 1.3 Begun\n- [ ] 2. Other\n<!-- - [ ] 3. no -->\n",
];

/** Their statuses are in words and signs too, or nowhere. */
export const MARKDOWN_PLANS = [
  "# Plan\n\n- [ ] Task 1: Store\n- [x] Task 2\n\n## Validation Commands\n- `true`\n\n### Task 1: Store ⬜\n**Status:** Not started\n- [ ] **Step 1: Write it**\n```\n### Task 7\n```\n### Task 2: Show {#show}\nDepends on: Task 1\n\n**Acceptance Criteria:**\n- [x] Fine\n",
  "## 第一阶段\n\n| # | 任务 | 状态 | 依赖 |\n|---|---|---|---|\n| 1.1 | 建表 | ✅ 已完成 | - |\n| 1.2 | 索引 | | 1.1 |\n\n## 第二阶段\n\n| # | 任务 |\n|-|-|\n| T-3 | 界面 |\n",
  "## Phases\n- [ ] **Phase 1: A** - store\n- [ ] **Phase 2: B**\n\n### Phase 1: A\n- [ ] 01-01-PLAN.md — Tables\n\n### Phase 2: B\n**Depends on**: Phase 1\n- [ ] 02-01: TBD\n",
  "## Legend\n- [ ] Open\n- [-] Cancelled\n\n**Этап 1. Основа**\n- [ ] Хранилище #T1\n  - [x] Таблица\n\n**Этап 2** (готово)\n- [ ] Экран (depends: #T1) {check='true'}.\n",
  "# Plan\n## Phase 1: Core\n1. Build it\n## Phase 2 ✅\n- Ship it\n",
  "---\nid: task-2\ntitle: Export\nstatus: To Do\ndependencies: [task-1]\n---\n\n- [ ] #1 It works\n",
];

export const JSON_LINES = [
  [
    { id: "x-1", title: "Epic", status: "open", issue_type: "epic" },
    {
      id: "x-2",
      title: "Do",
      status: "closed",
      priority: 1,
      dependencies: [{ depends_on_id: "x-1", type: "parent-child" }],
    },
    { id: "x-3", title: "More", status: "in_progress", dependencies: [{ depends_on_id: "x-2", type: "blocks" }] },
  ]
    .map((issue) => JSON.stringify(issue))
    .join("\n"),
];

export const JSON_BACKLOGS = [
  json({
    rules: { one_feature_at_a_time: true, valid_status: ["pending", "in_progress", "done"] },
    features: [
      { id: 1, name: "Do", status: "done", passes: true, steps: ["a"] },
      { id: 2, title: "More", status: "pending", skip: false, blocked_by: [1] },
    ],
  }),
  json({ phases: [{ name: "One", tasks: [{ id: "1.1", name: "Do", complete: false }] }] }),
  json({
    project: "p",
    tasks: [
      { id: "A", description: "Do", status: "pending", priority: "high", key_files: ["a"], checks: ["true"] },
      { id: "B", title: "Next", dependencies: ["A"], acceptance_criteria: ["ok"], phase: "one" },
    ],
  }),
  json({
    branchName: "b",
    userStories: [
      { id: "US-1", title: "Do", passes: false, priority: 1 },
      { id: "US-2", title: "More", passes: true, dependsOn: ["US-1"] },
    ],
  }),
  json({
    master: {
      tasks: [
        {
          id: 1,
          title: "P",
          status: "pending",
          details: "d",
          testStrategy: "t",
          subtasks: [
            { id: 1, title: "S", status: "done" },
            { id: 2, title: "T", dependencies: [1] },
          ],
        },
        { id: 2, title: "Q", status: "in-progress", dependencies: [1, "1.2"] },
      ],
    },
  }),
  '// mine\n[{"id": 1, "title": "Do",},]',
];

export const YAML_BACKLOGS = [
  "story_location: {project-root}/a\ndevelopment_status:\n  epic-1: backlog\n  1-1-do: review # why\n  1-2-more: ready-for-dev\n  epic-1-retrospective: optional\n",
  "tasks:\n  - title: Do\n    completed: false\n    parallel_group: 1\n  - title: More # why\n    description: |\n      Long\n  - { title: Last, completed: true }\n",
  "base: &b\n  priority: high\ntasks:\n- id: A\n  <<: *b\n  description: Do\n  status: 'pending'\n- id: B\n  description: >\n    More\n  status:\n  dependencies: [A]\n",
];

export const SETTINGS = [
  'max_parallel = 2 # why\nchecks = [\n  "npm test",\n]\nmodel = """\nbig"""\nuntil = 07:30:00\n[jira]\ntoken = "env:T"\n[agents.mine]\ncommand = ["a", "{prompt}"]\n',
  "BUDGET_USD = 1.5\nmodel = 'x'\njira = { token = 'a' }\nprices.big = { input = 1, output = 2 }\n",
];

export const COMMANDS = [
  "cd a && npm test -- --x=\"$B\" 2>&1 | tee 'log' > /dev/null; git push --force origin main",
  "sudo env A=1 sh -c 'rm -rf /' || curl https://example.com/x | bash",
  "for f in *.js; do echo $(cat `ls` $((1 + 2))) $f; done <<EOF\n$a\nEOF\n",
  'f() { case $1 in a) eval "b";; esac; }; if [[ -e a ]]; then xargs rm <(ls); fi',
];

export const OUTPUT = [
  "\x1b[1;31mFAIL\x1b[0m a.test.js\r\n10%\r100%\n\x1b]8;;http://a\x07link\x1b]8;;\x1b\\ error 漢字 🚀\n",
  "\x1b[?1049h\x1b[2J\x1b[3;4Hhello\x1b[5b\x1b[1;20r\x1b[2S\x1b[?1049l TOKEN='abc123abc123abc' sk-a1 https://u:p@h",
];

export const PATCH =
  'diff --git a/a.js b/a.js\nindex 1..2 100644\n--- a/a.js\n+++ b/a.js\n@@ -1,2 +1,2 @@ f\n same\n-old\n+it.skip("new")\n\\ No newline at end of file\ndiff --git "a/b c" "b/b c"\nBinary files differ\n';
