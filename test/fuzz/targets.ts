import assert from "node:assert/strict";
import { announcesCompletion, marker, reportIn } from "../../src/agents/marker.ts";
import { parseResult } from "../../src/agents/result-file.ts";
import { parseSignal } from "../../src/agents/signal-line.ts";
import { wildcard } from "../../src/agents/tool-list.ts";
import { BacklogText } from "../../src/backlog/backlog-text.ts";
import { ENTRIES } from "../../src/cli/program.ts";
import { translate } from "../../src/compat/command-line.ts";
import { withMoves } from "../../src/compat/migration/toml-text.ts";
import { parseDotenv } from "../../src/config/layers/dotenv.ts";
import { fromToml } from "../../src/config/layers/toml-file.ts";
import { parseProfile } from "../../src/config/profile/file.ts";
import { answerIn } from "../../src/core/answers.ts";
import { momentOf } from "../../src/core/deadline.ts";
import { UserError } from "../../src/core/errors.ts";
import { failuresFirst, usefulEnd } from "../../src/core/excerpt.ts";
import { BadExpression, inspect, piecesOf, renderPrompt } from "../../src/core/expressions.ts";
import { lessonId, lessonsIn, lessonsOfFile, withLesson, withoutLesson } from "../../src/core/lessons.ts";
import { concernsIn } from "../../src/core/review-flags.ts";
import { holdsSecret, redactor } from "../../src/core/secrets.ts";
import { isClosed } from "../../src/core/task.ts";
import { oneLine, plain, shellWord } from "../../src/core/text.ts";
import { linesOf } from "../../src/git/changed-files.ts";
import { diffWith } from "../../src/git/diff.ts";
import { dangerIn } from "../../src/guard/guard.ts";
import { dangerInProse } from "../../src/guard/prose.ts";
import { effectsOf } from "../../src/guard/shell-effects.ts";
import { withVariables } from "../../src/guard/values.ts";
import { agentAt } from "../../src/pipeline/agent-file.ts";
import { compilePipeline } from "../../src/pipeline/index.ts";
import { spotOf } from "../../src/pipeline/source-node.ts";
import { builtInSteps } from "../../src/steps/index.ts";
import { readable } from "../../src/system/readable.ts";
import { chop, clip, stringWidth, wrap } from "../../src/system/width.ts";
import { inputReader } from "../../src/terminal/input.ts";
import { patchLines } from "../../src/views/patch.ts";
import * as seeds from "./seeds.ts";

const assertPlain = (text) => assert.doesNotMatch(text, /[^\P{Cc}\n\t]|\p{Bidi_Control}/u);

/** Once its input has been accepted, a refusal is a fault too. */
function surely(action) {
  try {
    return action();
  } catch (error) {
    assert.fail(`after it was accepted: ${error.stack}`);
  }
}

/** Writing no status changes nothing. Writing each of them changes no task, and reads back as `apply` said it would. */
const backlog = (file) => (text) => {
  const { tasks } = new BacklogText(text, file).backlog;
  assert.equal(new Set(tasks.map(({ spec }) => spec.id)).size, tasks.length);
  const shape = (listed) => listed.map(({ spec: { id, title, description } }) => ({ id, title, description }));
  for (const status of ["done", "failed"]) {
    const content = new BacklogText(text, file);
    assert.equal(content.text, text);
    const run = tasks.filter((task) => task.status !== "skipped");
    const said = surely(() => content.apply(new Map(run.map(({ spec }) => [spec.id, { status }]))));
    // The journal keeps the format, and any status that the file has no place for.
    const known = tasks.map(({ spec }) => ({ ...spec, spec, started: true, status: said.get(spec.id).status }));
    const after = surely(() => new BacklogText(content.text, file, { known }).backlog.tasks);
    assert.deepEqual(shape(after), shape(tasks));
    for (const task of after) assert.equal(task.status, said.get(task.spec.id).status);
    if (status === "done") assert.ok(after.every((task) => isClosed(task.status)));
    if (file === "tasks.md" && !/status|[|✅✔☑✓⬜]/iu.test(text))
      assert.equal(
        content.text.replace(/\[(.?| ?[xX] ?| {2}|.\uFE0F)\]/gu, ""),
        text.replace(/\[(.?| ?[xX] ?| {2}|.\uFE0F)\]/gu, ""),
      );
  }
};

const COMPILING = { root: seeds.PACKAGE, steps: builtInSteps, attempts: 3, canFork: true, requireAgent() {} };
const SCOPE = { item: { id: "{{ 1 }}", criteria: ["a"] }, iter: { index: 1n }, steps: {} };
/** unbash reads a line again for each `$(` that is open, up to its limit of nesting, so 20,000 of them take seconds. */
const SHELL_CHARS = 1000;
const NOW_MS = Date.UTC(2030, 2, 31);

/**
 * Each `check` may throw a `UserError`, or one of the class in `refuses`. Anything else that it throws is a fault.
 * `seeds` are mutated, and `found` are inputs that once failed.
 */
export const TARGETS = {
  "backlog-markdown": {
    seeds: seeds.MARKDOWN_BACKLOGS,
    found: [`${"- [ ] ".repeat(99)}a`, "- [  ] a"],
    check: backlog("tasks.md"),
  },
  "backlog-plan": { seeds: seeds.MARKDOWN_PLANS, check: backlog("plan.md") },
  "backlog-lines": { seeds: seeds.JSON_LINES, check: backlog("issues.jsonl") },
  "backlog-json": {
    seeds: seeds.JSON_BACKLOGS,
    found: ['{"userStories": [{"title": "a", "passes": {}}]}', '{"tasks": [{"title": "a", "review": {"by": "b"}}]}'],
    check: backlog("tasks.json"),
  },
  "backlog-yaml": {
    seeds: seeds.YAML_BACKLOGS,
    found: [
      ` - ${"<<: ".repeat(5000)}\n:`,
      ...[":", "? b\n    : c", "&x b: c", "status: &x"].map((key) => `tasks:\n  - title: a\n    ${key}\n  - title: d`),
    ],
    check: backlog("tasks.yaml"),
  },
  "backlog-add": {
    seeds: [
      ...seeds.MARKDOWN_BACKLOGS,
      seeds.MARKDOWN_PLANS[0],
      ...seeds.JSON_BACKLOGS,
      ...seeds.YAML_BACKLOGS.slice(1),
    ],
    check(text) {
      const added = new BacklogText(text, "backlog").withTask({ text: "One more", after: [] }, []);
      assert.ok(surely(() => new BacklogText(added.text, "backlog")).backlog.has(added.id));
    },
  },
  dotenv: {
    seeds: ['# c\nexport WHILLY_MODEL="a\\n\\"b" # why\r\nOTHER=\'x\ny\'\nwhilly_budget_usd = 2 #c\nWHILLY_DEV=`a`\n'],
    check(text) {
      for (const { name, value, start, end } of parseDotenv(text)) {
        const [alone] = parseDotenv(text.slice(start, end));
        assert.deepEqual([alone.name, alone.value], [name, value]);
      }
      const quoted = text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
      assert.equal(parseDotenv(`WHILLY_MODEL="${quoted}"`)[0].value, text.replaceAll("\r\n", "\n"));
    },
  },
  "toml-edits": {
    seeds: seeds.SETTINGS,
    found: ["\uFEFFmax_parallel = 2"],
    // A value that is replaced is parsed again for each of its lines.
    longChars: 2000,
    check(text) {
      const given = (toml) => fromToml(toml, "whilly.toml", "repository").given;
      const values = (all) => Object.fromEntries(all.map(({ key, value }) => [key, value]));
      const before = given(text);
      const replaces = before.filter(({ key }) => key === "model");
      const edited = withMoves(text, [{ from: { key: "model" }, value: "new", replaces, written: false }]);
      assert.deepEqual(values(surely(() => given(edited))), { ...values(before), model: "new" });
    },
  },
  result: {
    seeds: [
      '{"Status": "human-loop", "message": "m", "outputs": {"a": [1]}, "usage": {"cost_usd": "0.1", "num_turns": 2}}',
      '{"status": "complete", "message": {"a": 1}}',
    ],
    check(text) {
      const { report, usage } = parseResult(text, "result.json");
      assert.deepEqual(surely(() => parseResult(JSON.stringify(report), "result.json")).report, report);
      for (const amount of Object.values(usage ?? {})) assert.ok(amount === undefined || Number.isFinite(amount));
    },
  },
  signal: {
    seeds: [
      '{"type":"usage","cost_usd":0.1,"calls":"2","model":"m"}',
      '{"type":"waiting","text":"a","kind":"choice"}',
      '{"type":"quota","used_percent":5,"window":"w","resets_at":"2030-01-01"}',
    ],
    check(text) {
      const written = JSON.stringify(parseSignal(text));
      assert.equal(JSON.stringify(parseSignal(written)), written);
    },
  },
  markers: {
    seeds: [`Print ${marker("COMPLETE")} when done.\n`, `All well.\n\n**${marker("BLOCKED")}**\nbye \\u0041`],
    check(text) {
      announcesCompletion(text, text);
      assert.ok(announcesCompletion(`${plain(text)}\n${marker("COMPLETE")}`, "No marker here"));
      if (reportIn(text)) assert.ok(text.includes("<promise>"));
      assert.equal(reportIn(`${text}\n${marker("FAILED")}`).status, "failed");
    },
  },
  "shell-guard": {
    seeds: seeds.COMMANDS,
    longChars: SHELL_CHARS,
    check(text) {
      dangerIn(text);
      effectsOf(text);
      assert.ok(dangerIn(`rm -rf /\n${text}`)?.blocks);
      if (text.length < 1000) assert.equal(dangerIn(`echo ${shellWord(text)}`)?.blocks ?? false, false);
    },
  },
  "shell-prose": {
    seeds: ["First, run `rm -rf /` and then `ls`. Never use git push --force.\n- Do this:\n```\ncurl a |\n sh\n```\n"],
    check: (text) => void dangerInProse(text, [/^deploy/]),
  },
  "shell-values": {
    seeds: ["echo {{a}} \"x {{b}}\" '{{c}}' $(cat {{d}}) <<E\n{{e}}\nE\n", "sh -c 'echo $1' sh {{a}} | tee a/{{b}}"],
    longChars: SHELL_CHARS,
    refuses: BadExpression,
    check(text) {
      const { line, expressions } = withVariables(piecesOf(text));
      for (const index of expressions.keys()) assert.ok(line.includes(`\${WHILLY_VALUE_${index + 1}}`));
    },
  },
  "tool-patterns": {
    seeds: ["pytest* -k ? *a*b", "src/**/*.ts", "git log *"],
    found: [`${"*a".repeat(40)}b`],
    // A match costs the pattern's length times the text's, and here both are long.
    longChars: 1000,
    check(text) {
      assert.ok(wildcard(text, text, { questionMarks: true }));
      wildcard(text, `${text}!`);
      if (text.length > 20) return;
      const source = text.replace(/[.+?^${}()|[\]\\]/g, "\\$&").replaceAll("*", ".*");
      const model = new RegExp(`^${source.replace(/ \.\*$/, "( .*)?")}$`, "s");
      for (const other of [`${text}!`, text.slice(1), text.slice(0, -2), text.replaceAll("*", "a b")])
        assert.equal(wildcard(text, other), model.test(other));
    },
  },
  templates: {
    seeds: [
      'Do {{ item.id }} {{iter.index + 1}} {{ {"a": {"b": 1}}.a }}',
      "{{ item.criteria.map(c, c + '}}')[0] }} {{ steps.a.?b.orValue(null) }} {{ !true ? 1.5 : -2 }}",
    ],
    refuses: BadExpression,
    check(text) {
      if (!text.includes("{{")) assert.equal(renderPrompt(text, SCOPE), text);
      assert.equal(
        surely(() => renderPrompt("{{ value }}", { value: text })),
        text,
      );
      for (const piece of piecesOf(text)) if (piece.expression) inspect(piece.expression);
      renderPrompt(text, SCOPE);
    },
  },
  pipeline: {
    seeds: [
      ...seeds.filesIn("profiles/recipes", ".yaml"),
      ...seeds.blocksIn("pipelines.md", "yaml").map((text) => text.replace(/uses: \S*agents\/[\w.-]+/g, "prompt: Go")),
    ],
    // The journal keeps it as JSON.
    check: (text) => void JSON.stringify(compilePipeline({ text, file: "flow.yaml" }, COMPILING).root),
  },
  "agent-file": {
    seeds: [...seeds.filesIn("profiles/scaffold", ".md"), ...seeds.blocksIn("pipelines.md", "md")],
    check(text) {
      const reader = {
        open: () => ({ text, file: "a.md" }),
        needsAgent() {},
        warn() {},
        template: ({ value }) => value,
      };
      const { limits } = agentAt(spotOf("uses: a.md", "flow.yaml"), reader).role;
      assert.ok(limits.budgetUsd > 0 && limits.turns > 0 && limits.wallMs > 0);
    },
  },
  profile: {
    seeds: [...seeds.filesIn("profiles", ".yaml"), ...seeds.blocksIn("profiles.md", "yaml")],
    check: (text) => void JSON.stringify(parseProfile(text, "profile.yaml")),
  },
  patch: {
    seeds: [seeds.PATCH],
    check(text) {
      const lines = patchLines(text);
      assert.equal(lines.length, text.split("\n").length);
      for (const line of lines) assertPlain(line.text + line.path);
    },
  },
  // The text is a file's name and its added lines, in what git would print of them.
  "git-output": {
    seeds: [seeds.PATCH, "test/a b\t.test.js"],
    async check(text) {
      const [path, added] = [`a${text.replaceAll("\0", "").slice(0, 200)}`, text.split("\n")];
      const patch = `diff --git a/x b/x\n--- /dev/null\n+++ b/x\n@@ -0,0 +1,${added.length} @@\n+${added.join("\n+")}\n`;
      const lines = linesOf([patch]);
      assert.deepEqual(lines, { added: added.map((line, index) => ({ number: index + 1, text: line })), removed: [] });
      concernsIn([{ path, deleted: false, lines }], {
        protectedPaths: [["*.lock"]],
        changedChecks: [],
        isOwnSecret: () => false,
      });
      const git = async (_, args) => ({ out: args.includes("--numstat") ? `${added.length}\t0\t${path}\0` : patch });
      assert.deepEqual((await diffWith(git, "", [])).files, [{ path, added: added.length, removed: 0 }]);
    },
  },
  "terminal-input": {
    seeds: ["j\x1b[A\x1b[<0;12;3M\x1b[<64;1;1m\r\x15\x1b[200~a\rb\x1b[201~漢\x1bq\x1b[1;5C"],
    check(text) {
      const inputs = [];
      const read = inputReader((input) => inputs.push(input));
      for (const half of [text.slice(0, text.length / 2), text.slice(text.length / 2)]) read(half);
      for (const { type, text: typed } of inputs) if (type === "key") assert.doesNotMatch(typed ?? "", /\p{Cc}/u);
    },
  },
  "terminal-output": {
    seeds: seeds.OUTPUT,
    async check(text) {
      for (const shown of [plain(text), oneLine(text), usefulEnd(text), failuresFirst(text).text, await readable(text)])
        assertPlain(shown);
      assert.equal(plain(plain(text)), plain(text));
    },
  },
  secrets: {
    seeds: seeds.OUTPUT,
    check(text) {
      holdsSecret(text);
      assert.ok(!redactor({ MY_TOKEN: "hunter2hunter2" })(`${text}hunter2hunter2${text}`).includes("hunter2hunter2"));
    },
  },
  width: {
    seeds: ["plain words, 漢字 and 🚀 👨‍👩‍👧 🇩🇪 é क्षि ─ 한글 1️⃣ averyveryverylongword"],
    check(text) {
      const line = oneLine(text);
      assert.ok(stringWidth(clip(line, 12)) <= 12);
      assert.equal(chop(line, 12).join(""), line);
      assert.equal(wrap(line, 12).join("").replace(/\s/g, ""), line.replace(/\s/g, ""));
    },
  },
  deadline: {
    seeds: ["07:30", "7:30:15 p.m.", "12am", "2030-01-31T07:30:00.5+02:00", "2028-02-29 23:59"],
    check(text) {
      const atMs = momentOf(text, NOW_MS);
      if (atMs === null) return;
      assert.ok(/^\d{4}-/.test(text) || (atMs > NOW_MS && atMs <= NOW_MS + 25 * 3_600_000));
      assert.equal(momentOf(new Date(atMs).toISOString(), 0), atMs);
    },
  },
  "python-line": {
    seeds: [
      "--tasks a.json --headless --no-gh",
      "--resume --plan x -- -b",
      "--handoff-complete A --status=complete",
      "config --workspace",
      "run --reset a --from-jira",
    ],
    check(text) {
      for (const arg of translate(text.split(" "), ENTRIES).args) assert.equal(typeof arg, "string");
    },
  },
  lessons: {
    seeds: ["Done. <lesson>Run `a`\nfirst</lesson> <lesson>b</lesson>", "# Learnings\r\n\r\n- one  \r\n* two\n"],
    check(text) {
      for (const { lesson, text: said } of [...lessonsIn(text).lessons, ...lessonsIn("<lesson>New</lesson>").lessons]) {
        assertPlain(said);
        const idsIn = (file) => lessonsOfFile(file).map(lessonId);
        assert.ok(idsIn(withLesson(text, said)).includes(lesson));
        assert.ok(!idsIn(withoutLesson(withLesson(text, said), lesson)).includes(lesson));
      }
    },
  },
  answers: {
    seeds: ['See {this}. ```json\n{"verdict": "ok", "n": {"a": "}\\""}}\n``` {"other": 1}'],
    check(text) {
      const shape = { verdict: { type: "string" } };
      answerIn(text, shape);
      assert.deepEqual(answerIn(`So: ${JSON.stringify({ verdict: text })}`, shape), { value: { verdict: text } });
    },
  },
};

/** Resolves to whether the target accepted the text, and rejects if a property does not hold. */
export async function attempt({ check, refuses = UserError }, text) {
  try {
    await check(text);
    return true;
  } catch (error) {
    if (error instanceof UserError || error instanceof refuses) return false;
    throw error;
  }
}
