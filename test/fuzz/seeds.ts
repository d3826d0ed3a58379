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
  [...read(`docs/${page}`).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map(([, text]) => text);

const json = (value) => JSON.stringify(value, null, 1);

export const MARKDOWN_BACKLOGS = [
  "# Plan\n\n## Phase 1: Start\n- [ ] Add `src/a.ts` (depends on B)\n  - [ ] it works\n* [x] **B**: Done\n\n```\n- [ ] no\n```\n1. [ ] ~~Last~~\n",
  "# Tasks\n\n## Phase 1: Setup\n- [ ] T001 [P] [US1] Test it in tests/a.py\n- [X] T002 Build (depends on T001)\n\n## Phase 2: More\n### Tests (OPTIONAL)\n- [ ] T003 [P] Polish [spec](spec.md)\n  wrapped\n**Checkpoint**: fine\n",
  "# Implementation Plan\n\n- [ ] 1. Parent\n  - [x] 1.1 Child\n    - _Requirements: 1.1, 2_\n  - [ ]* 1.2 Write tests\n  - [-] 1.3 Begun\n- [ ] 2. Other\n<!-- - [ ] 3. no -->\n",
];

export const JSON_BACKLOGS = [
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
