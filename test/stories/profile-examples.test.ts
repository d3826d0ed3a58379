import fs from "node:fs";
import { expect, test } from "vitest";
import { PACKAGE, sandbox } from "../support/project.ts";
import { sample } from "../support/sample.ts";

const EXAMPLES = `${PACKAGE}/examples/profiles`;

const filesIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter((file) => fs.statSync(`${folder}/${file}`).isFile())
    .map((file) => [file, fs.readFileSync(`${folder}/${file}`, "utf8").trimEnd()]);

test.each(
  sample(
    [
      ["generic", "node --test"],
      ["python_backend", "tests"],
      ["graphql_api", "schema"],
      ["etl_pipeline", "data-files"],
      ["documentation", "links"],
    ],
    4,
  ),
)("in the %s example, the check `%s` fails, then passes, and the repair lands", async (profile, check) => {
  const box = sandbox();
  box.write(`${box.home}/.gitconfig`, "");
  box.env.TMPDIR = box.top;
  const { code, err } = await box.start([profile], { script: [`${EXAMPLES}/run.js`] }).ended;
  expect(code, err).toBe(0);

  const [, root] = err.match(/It works in (.+)/);
  const events = box.read(`${root}/whilly_logs/whilly_events.jsonl`).trim().split("\n").map(JSON.parse);
  const verdicts = events.filter(({ event, name }) => name === check && event.startsWith("verification."));
  expect(verdicts.map(({ event }) => event).join(" ")).toMatch(/verification\.failed .*verification\.succeeded$/);

  const git = (...args) => box.git("-C", root, ...args);
  const written = new Map(["mistake", "repair"].flatMap((attempt) => filesIn(`${EXAMPLES}/${profile}/${attempt}`)));
  const start = git("rev-list", "--max-parents=0", "main");
  const landed = git("diff", "--name-only", start, "whilly/tasks/landed", "--", ":!tasks.json").split("\n");
  expect(new Map(landed.map((file) => [file, git("show", `whilly/tasks/landed:${file}`)]))).toEqual(written);
});
