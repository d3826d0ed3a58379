import { describe, expect, test } from "vitest";
import { answerKeys } from "../../src/agents/codex/screen.ts";
import { announcesCompletion, reportIn } from "../../src/agents/marker.ts";
import { ASK_OF_SHELL } from "../../src/agents/opencode/permissions.ts";
import { ToolGate } from "../../src/agents/opencode/tools.ts";
import { UsualRules } from "../../src/agents/opencode/usual-rules.ts";
import { parseResult } from "../../src/agents/result-file.ts";
import { ToolList, wildcard } from "../../src/agents/tool-list.ts";

const M = "<promise>COMPLETE</promise>";

describe("the completion marker", () => {
  const prompt = `# Task\n\nКогда закончишь, допиши ${M} в конец.\nEnd your answer with\n${M}\nand nothing more.\n\nOr print ${M} and exit.\n`;
  const escapedJson = JSON.stringify(prompt).replace(
    /[^ -~]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

  test.each([
    ["whole", prompt],
    ["on a terminal", `\x1b[2m${prompt.replaceAll("\n", "\r\n")}\x1b[0m`],
    ["quoted", prompt.replace(/^/gm, "> ")],
    ["rewrapped", prompt.replaceAll(" ", "\n")],
    ["as JSON", escapedJson],
    ["one line of it", `Or print ${M} and exit.`],
  ])("does not count in an echo of the prompt: %s", (_, echo) => {
    expect(announcesCompletion(echo, prompt)).toBe(false);
    expect(announcesCompletion(`${echo}\nAll done. ${M}\n`, prompt)).toBe(true);
  });

  test("counts alone, and is not implied", () => {
    expect([M, "COMPLETE", ""].map((output) => announcesCompletion(output, prompt))).toEqual([true, false, false]);
  });
});

describe("a result file", () => {
  test("is read in Python Whilly's spellings", () => {
    expect(parseResult('{"Status": "HUMAN_LOOP", "result_text": "why", "usage": {"cost_usd": 0.5}}', "r.json")).toEqual(
      {
        report: { status: "human_loop", message: "why" },
        usage: { cost_usd: 0.5 },
      },
    );
  });

  test.each([
    ['{"status": "done"}', /r.json: "status" is "done", but should be one of complete, partial/],
    ["{}", /"status" should be one of/],
    ['"complete"', /the result should be an object/],
    ['{"status": "complete", "usage": {"cost_usd": -1}}', /"usage.cost_usd" should not be negative/],
    ['{"status":', /r.json:1:\d+: invalid JSON/],
  ])("%s is refused with the cause", (text, message) => {
    expect(() => parseResult(text, "r.json")).toThrow(message);
  });
});

describe("a final message", () => {
  test.each([
    [`Added it.\n\n${M}`, "complete", "Added it."],
    [`Added it. ${M}`, "complete", "Added it."],
    [`${M}\n\nAdded it.`, "complete", "Added it."],
    ["No key.\n<promise>BLOCKED</promise>", "blocked", "No key."],
  ])("%j is a result", (text, status, message) => {
    expect(reportIn(text)).toEqual({ status, message });
  });

  test.each([`Shall I print ${M} now?`, `May I say ${M}?`, "All done!", ""])("%j is not", (text) => {
    expect(reportIn(text)).toBe(null);
  });
});

describe("an agent file's tools", () => {
  const list = new ToolList([
    ...["Bash(pytest*)", "Bash(git log:*)", "Bash(make a | tee log)", "Edit(src/**/*.ts)", "Read(*.md)"],
    ...["WebFetch(domain:example.com)", "mcp__docs", "mcp__db__query"],
  ]);

  test.each([
    ["pytest -k 'a; b' 2>&1 >/dev/null", true],
    ["git log && pytest > src/out.ts", true],
    ["make a | tee log", true],
    ["git logs", false],
    ["pytest; make", false],
    ["pytest\nmake", false],
    ["pytest | tee log", false],
    ['pytest "$(make)"', false],
    ["pytest `make`", false],
    ["pytest <(make)", false],
    ["pytest <<E\n$(make)\nE", false],
    ["PATH=. pytest", false],
    ["pytest > log", false],
    ["(pytest) &> log", false],
    ["pytest > src/$NAME.ts", false],
    ["pytest 'unclosed", false],
    ["", false],
  ])("the line %j is listed: %s", (line, listed) => {
    expect(list.allowsLine(line)).toBe(listed);
  });

  test.each([
    ["Edit", "src/a.ts", true],
    ["Edit", `${process.cwd()}/src/deep/a.ts`, true],
    ["Edit", "src/../a.ts", false],
    ["Edit", undefined, false],
    ["Write", "src/a.ts", false],
    ["Read", "docs/a.md", true],
    ["Read", "../a.md", false],
    ["WebFetch", "https://example.com/a", true],
    ["WebFetch", "https://example.com.test/a", false],
    ["mcp__docs__search", undefined, true],
    ["mcp__docs2__search", undefined, false],
    ["mcp__db__drop", undefined, false],
  ])("%s of %s is listed: %s", (tool, subject, listed) => {
    expect(list.allows(tool, subject)).toBe(listed);
  });

  test("only a named command or tool goes unasked, and under read only the web", () => {
    const wide = new ToolList(["Bash", "Bash(*)", "Bash(* --help)", "Edit", "Bash(make *)", "mcp__db", "WebSearch"]);
    const granted = (permissions) => wide.grants({ permissions }).map(({ tool, pattern }) => pattern ?? tool);
    expect([granted("edits"), granted("read")]).toEqual([["make *", "mcp__db", "WebSearch"], ["WebSearch"]]);
  });

  test("OpenCode's own denials and questions outlast a list", () => {
    const rule = (permission, pattern, action) => ({ permission, pattern, action });
    const usual = [rule("*", "*", "allow"), rule("read", "*.env", "ask"), rule("db_drop", "*", "deny")];
    const gate = new ToolGate(new ToolList(["Read(app/**)", "mcp__db", "Agent"]), usual, process.cwd());
    const actionOn = (name) => gate.rules.findLast(({ permission }) => wildcard(permission, name)).action;
    expect(["db_query", "db_drop", "bash", "task", "read"].map(actionOn).join()).toBe("allow,deny,deny,deny,ask");
    const reading = (path) => gate.verdictOn({ permission: "read", patterns: [path], metadata: {} });
    expect(["app/a.ts", "app/.env", "a.ts"].map(reading)).toEqual(["allowed", "usual", "unlisted"]);
  });
});

test("a shell line that OpenCode asks about for the guard's sake is answered by its own agent's rules", () => {
  const bash = (pattern, action) => ({ permission: "bash", pattern, action });
  const agents = [
    { name: "build", permission: [bash("*", "deny"), bash("git *", "allow"), bash("git push *", "ask"), ASK_OF_SHELL] },
    { name: "careful", permission: [bash("*", "ask"), ASK_OF_SHELL] },
  ];
  const usual = new UsualRules(agents, [bash("ls ?.md", "allow"), ASK_OF_SHELL]);
  usual.take({
    type: "session.created",
    properties: { sessionID: "sub", info: { parentID: "main", agent: "careful" } },
  });
  const on = (sessionID, ...patterns) => usual.actionOn({ sessionID, permission: "bash", patterns });
  expect(on("main", "git log", "ls *.md")).toBe("allow");
  expect(on("main", "git log", "git push")).toBe("ask");
  expect(on("main", "git push", "make")).toBe("deny");
  expect(on("sub", "git log")).toBe("ask");
});

test.each([
  ["make\n  all", "y"],
  ["make all; rm -r x", null],
  ["make\n  [… 13 lines] ^a view all", null],
  ["make all\n› 1. Yes, proceed (y)\n  $ rm -r x", null],
])("a permit for `make all` is typed into Codex's dialog for %j as %j", (shown, key) => {
  const screen = `  Would you like to run the following\n  command?\n\n  $ ${shown}\n\n› 1. Yes, proceed (y)\n`;
  expect(answerKeys(screen, { request: { id: "1", command: "make all" }, verdict: "permit", note: "" })).toBe(key);
});
