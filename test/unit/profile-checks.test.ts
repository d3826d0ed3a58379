import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { PACKAGE, sandbox } from "../support/project.ts";

/** A repository whose base has these files. With `git: false`, only a folder. */
function repository(files, { git = true } = {}) {
  const box = sandbox();
  function edit(changes) {
    for (const [file, text] of Object.entries(changes))
      if (text === null) fs.rmSync(`${box.root}/${file}`);
      else box.write(file, text, text.startsWith("#!") ? 0o755 : undefined);
    if (!git) return;
    box.git("add", "--all");
    box.git("commit", "--quiet", "--allow-empty", "--message", "Change");
  }
  if (git) box.git("init", "--quiet");
  edit(files);
  box.env.WHILLY_BASE_SHA = git ? box.git("rev-parse", "HEAD") : "1".repeat(40);

  /** Commits the changes, runs the script, expects its exit code and a clean tree, and returns what it printed. */
  return async (script, code, changes = {}) => {
    edit(changes);
    const result = await box.start([], { script: [`${PACKAGE}/profiles/checks/${script}.js`] }).ended;
    expect(result.code, result.out + result.err).toBe(code);
    if (git) expect(box.git("status", "--porcelain")).toBe("");
    return result.out.trimEnd();
  };
}

const placesIn = (out) => out.match(/^[^:\n]+:\d+/gm).sort();

test("the profiles name every script, and no other", () => {
  const named = fs
    .readdirSync(`${PACKAGE}/profiles`)
    .filter((file) => file.endsWith(".yaml"))
    .flatMap((file) => parse(fs.readFileSync(`${PACKAGE}/profiles/${file}`, "utf8")).verification?.commands ?? [])
    .map(({ command }) => command.match(/checks\/(\S+)/)[1]);
  expect([...new Set(named), "lib"].sort()).toEqual(fs.readdirSync(`${PACKAGE}/profiles/checks`).sort());
});

describe("Python", () => {
  test("a new syntax error fails, and a file that never compiled does not", async () => {
    const check = repository({ "old.py": "print 'a'\n", "app.py": "x = 1\n", "gone.py": "" });
    const changes = { "old.py": "print 'b'\n", "gone.py": null, "app.py": "x = 2\n", "é b.py": "\nreturn 1\n" };
    expect(placesIn(await check("python-syntax", 1, changes))).toEqual(["é b.py:2"]);
  });

  test("outside git every file is read, but not dependencies or ignored files", async () => {
    const files = { "app.py": "(", ".venv/x.py": "(", "build/x.py": "(", ".gitignore": "build/\n" };
    expect(placesIn(await repository(files, { git: false })("python-syntax", 1))).toEqual(["app.py:1"]);
  });

  test("the project's own ruff gets the changed files, and gives the verdict", async () => {
    const python = '#!/bin/sh\n[ "$3" = --version ] || { echo "$@"; exit 1; }\n';
    const check = repository({ ".venv/bin/python": python, "old.py": "" });
    await check("python-lint", 0);
    expect(await check("python-lint", 1, { "new.py": "x" })).toMatch(/^-m ruff check --no-fix .* -- new\.py$/);
  });
});

describe("tests", () => {
  test("no suite fails, and says what to do", async () => {
    expect(await repository({ "app.py": "" })("tests", 1)).toMatch(/no test suite.*extends: NAME/);
  });

  test("with no pytest, unittest finds a src layout's tests, and none collected fails", async () => {
    const check = repository({ ".venv/bin/python": '#!/bin/sh\nexec python3 -S "$@"\n', "tests/test_a.py": "" });
    expect(await check("tests", 1)).toContain("No tests were collected");
    const suite = "import unittest, app\nclass A(unittest.TestCase):\n  def test_a(self): assert app.OK\n";
    expect(await check("tests", 1, { "tests/test_a.py": suite, "src/app.py": "OK = 0" })).toContain("AssertionError");
    await check("tests", 0, { "src/app.py": "OK = 1" });
  });

  test("a package's test script that runs nothing fails", async () => {
    const check = repository({ "package.json": '{"scripts": {"test": "node --test"}}' });
    expect(await check("tests", 1)).toContain("No tests were collected");
  });
});

describe("data", () => {
  test("well-formed files pass in their usual dialects, and each malformed one is named", async () => {
    const out = await repository({})("data-files", 1, {
      "quoted.csv": '\uFEFF"a",b\r\n"1,\n2",3\r\n\r\n',
      "semicolons.csv": "a;b\n1,5;2\n",
      "spark.json": '{"a": 1}\n{"a": 2}\n',
      "tests/malformed_rows.csv": "a,b\n1\n",
      ".vscode/settings.json": "// comment\n{}",
      "ragged.csv": "a,b\n1,2\n1,2,3\n",
      "open.csv": 'a,b\n1,"2\n',
      "nan.json": '{"a": NaN}',
      "cut.jsonl": '{"a": 1}\n{"a":\n',
    });
    expect(placesIn(out)).toEqual(["cut.jsonl:2", "nan.json:1", "open.csv:2", "ragged.csv:3"]);
  });

  test("only added SQL that destroys data is named", async () => {
    const check = repository({ "a.sql": "DROP TABLE old;\n" });
    const safe = "-- drop table x\nDROP TABLE old;\nDELETE FROM t\nWHERE day = 1;\nupdate t set a = 1 where b;\n";
    await check("destructive-sql", 0, { "a.sql": safe });
    const out = await check("destructive-sql", 1, {
      "a.sql": `${safe}delete from t;\nALTER TABLE t DROP COLUMN c;\ntruncate t;\n`,
      "load.py": `db.execute("DELETE FROM t")\ndb.execute("UPDATE t SET a = 'x', b = 1 WHERE c")\n`,
    });
    expect(placesIn(out)).toEqual(["a.sql:6", "a.sql:7", "a.sql:8", "load.py:1"]);
  });
});

describe("GraphQL", () => {
  const files = {
    "user.graphql": 'extend type Query { me: User }\ntype User @key(fields: "id") { id: ID! name: String at: Date }',
    "post.graphqls": "type Query { title: String }",
    "client/me.gql": "query Me { title me { ...Name } }",
    "client/name.gql": "fragment Name on User { name }",
    "client/stale.gql": "{ gone }",
  };

  test("modules, a printed copy, the server's own names and old faults pass", async () => {
    const check = repository(files);
    const post = "type Query { title: String day: Date @auth }";
    const changes = { "post.graphqls": post, "printed.graphql": post, "client/day.gql": "{ day }" };
    await check("graphql-schema", 0, changes);
    await check("graphql-breaking", 0);
  });

  test("a removed field fails where it is used, and is a breaking change", async () => {
    const check = repository(files);
    const changes = { "user.graphql": files["user.graphql"].replace("name: String", "pet: Pet"), "cut.gql": "{" };
    expect(placesIn(await check("graphql-schema", 1, changes))).toEqual([
      "client/name.gql:1",
      "cut.gql:1",
      "user.graphql:2",
    ]);
    expect(await check("graphql-breaking", 1)).toContain("User.name was removed");
  });

  test("no schema fails, and says what to do", async () => {
    expect(await repository({ "a.gql": "{ a }" })("graphql-schema", 1)).toMatch(/no schema.*extends: NAME/);
  });
});

describe("Markdown", () => {
  const guide = "# Guide\n## The `run` command & more\n## Notes\n## Notes\nOld\n---\n## Own {#mine}\n## Café\n";

  test("links of every kind resolve, and code is not read", async () => {
    const page = [
      "[a](docs/guide.md#the-run-command--more) [b](docs/guide.md#notes-1) [c](docs/guide#mine) [d](docs/)",
      '[e](docs/guide.md#caf%C3%A9 "title") ![f](<docs/a b.png>) [g](https://example.com/x) [h](docs/guide.md#old)',
      "`[code](nowhere.md)` <!-- [comment](nowhere.md) -->\n```md\n[fenced](nowhere.md)\n```",
      "Text\n\n    [indented](nowhere.md)\n\n[^1]: footnote",
    ].join("\n");
    const check = repository({ "docs/guide.md": guide, "docs/a b.png": "" });
    await check("markdown-links", 0, { "README.md": page });
    const broken = '[a](docs/Guide.md)\n[b](#nowhere)\n<img src="x.png">\n\n[c]: docs/guide.md#notes-2\n';
    const out = await check("markdown-links", 1, { "new.md": broken });
    expect(placesIn(out)).toEqual(["new.md:1", "new.md:2", "new.md:3", "new.md:5"]);
  });

  test("a removal breaks links in untouched pages, and an old fault passes even when its page moves", async () => {
    const old = "[dead](dead.md)\n";
    const files = { "a.md": "[g](guide.md#old)\n[b](b.png)\n", "guide.md": guide, "b.png": "b", "old.md": old };
    const changes = { "guide.md": "# Guide\n", "b.png": null, "old.md": null, "moved.md": old };
    expect(placesIn(await repository(files)("markdown-links", 1, changes))).toEqual(["a.md:1", "a.md:2"]);
  });

  test("only placeholders added to prose are named", async () => {
    const check = repository({ "a.md": "TODO: old\n" });
    const out = await check("placeholders", 1, { "a.md": "Search for `TODO`.\nTODO: old\nPrice: TBD\n" });
    expect(out).toBe("a.md:3: placeholder: Price: TBD");
  });
});
