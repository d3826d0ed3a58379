import fs from "node:fs";
import { expect, test } from "vitest";
import { KEYS, SETTINGS, spellingOf } from "../../src/config/keys/index.ts";
import { EXIT } from "../../src/core/errors.ts";
import { isOwnStep } from "../../src/core/pipeline.ts";
import { STATUSES } from "../../src/core/task.ts";
import { recipeNames } from "../../src/pipeline/files.ts";
import { builtInSteps } from "../../src/steps/index.ts";
import { DERIVED, PRD, part } from "../planning/oracle.ts";
import { PACKAGE } from "../support/project.ts";
import { COMMANDS } from "../support/reference.ts";
import { thawed } from "./frozen.ts";

const MANUAL = ["README.md", ...fs.readdirSync(`${PACKAGE}/docs`, { recursive: true }).map((name) => `docs/${name}`)]
  .filter((name) => name.endsWith(".md") && !name.endsWith("architecture.md"))
  .map((name) => fs.readFileSync(`${PACKAGE}/${name}`, "utf8"))
  .join("\n");
const SHOWN = new Set(MANUAL.match(/^```.*?^```|`[^`\n]+`/gms).flatMap((code) => code.match(/[\w-]+/g) ?? []));

/** Only what the manual spells as code is promised: every key of a path, or a command with its flag. */
const isShown = (words) => words.every((word) => SHOWN.has(word));

/** `-u` adds a line to the file, and never takes one away. */
async function expectKept(name, facts) {
  const [file, now] = [`${import.meta.dirname}/contract/${name}.txt`, new Set(facts)];
  const promised = fs.existsSync(file) ? fs.readFileSync(file, "utf8").trimEnd().split("\n") : [];
  expect(
    promised.filter((line) => !now.has(line)),
    "a release has promised these",
  ).toEqual([]);
  await expect(`${[...now].sort().join("\n")}\n`).toMatchFileSnapshot(file);
}

test("commands, flags and exit codes", () =>
  expectKept("commands", [
    ...COMMANDS.filter(({ name }) => isShown(name.split(" "))).flatMap(({ name, entry: { usage, options = [] } }) => [
      name,
      ...(usage.match(/[<[].*?[>\]]/g) ?? []).map((word, n) => `${name} argument ${n + 1} ${word.replace(/\w+/, "")}`),
      ...options
        .filter(({ long }) => isShown([long]))
        .flatMap(({ short, long, required, argChoices = [] }) => [
          ...[short ?? [], long].flat().map((flag) => `${name} ${flag}${required ? " VALUE" : ""}`),
          ...argChoices.map((choice) => `${name} ${long} ${choice}`),
        ]),
    ]),
    ...Object.entries(EXIT).map(([name, code]) => `exit code ${code} ${name}`),
  ]));

test("settings, statuses, steps and recipes", () =>
  expectKept("settings", [
    ...KEYS.flatMap((key) => {
      const { kind, names = [], fallbacks = [] } = SETTINGS[key];
      return [kind, names, fallbacks].flat().map((fact) => `setting ${spellingOf(key)} ${fact}`);
    }),
    ...STATUSES.map((status) => `status ${status}`),
    ...recipeNames().map((name) => `recipe ${name}`),
    ...[...builtInSteps].flatMap(([kind, { params = {} }]) =>
      isOwnStep(kind)
        ? []
        : [
            `step ${kind}`,
            ...Object.entries(params).map(([name, it]) => `step ${kind} ${name}${"default" in it ? "?" : ""}`),
          ],
    ),
  ]));

test("the exported API", () => {
  const source = fs.readFileSync(`${PACKAGE}/src/ports/plugin.ts`, "utf8").replace(/\/\*\*.*?\*\/|^\/\/.*?$/gms, "");
  const declarations = source.split(/^export /m).slice(1);
  const { exports, bin } = JSON.parse(fs.readFileSync(`${PACKAGE}/package.json`, "utf8"));
  return expectKept("api", [
    ...Object.keys({ ...exports, ...bin }).map((name) => `package ${name}`),
    ...declarations.flatMap((text) =>
      text.split("\n").flatMap((line) => (/\w/.test(line) ? `${text.split(/\W+/)[1]}: ${line.trim()}` : [])),
    ),
  ]);
});

/** Each path with its type. A null says only that the key is there. */
function shapeOf(value, path) {
  if (value === null) return [path];
  const inside = Array.isArray(value)
    ? value.flatMap((item) => shapeOf(item, `${path}[]`))
    : Object.entries(typeof value === "object" ? value : {}).flatMap(([key, item]) => {
        if (/\.settings$/.test(path)) return shapeOf(item, `${path}.*`);
        return isShown([key]) ? shapeOf(item, `${path}.${key}`) : [];
      });
  return [path, `${path} ${Array.isArray(value) ? "array" : typeof value}`, ...inside];
}

const READINGS =
  `status, plan, validate, logs --list, logs done, cost, history, replay, review, review review, diff done,
  handoff list, handoff show handoff, learnings, gate, lock, layout, doctor, clean --dry-run, init --dry-run, board status,
  config show --changed, config path, profile list, profile show python_backend, profile validate python_backend,
  compliance report, triz, triz --challenge, split pending --dry-run, prd Basket --tasks, add More`.split(/,\s+/);

test("the JSON of commands, of a headless run, and of its events and report", async () => {
  const p = thawed("1.0.0");
  const linesOf = (text) =>
    text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  p.answers("triz", { ideality: { ikr: "Less", current_score: 1 }, overall_assessment: "Sound." });
  p.answers("challenge", { verdict: "approve", summary: "It will do." });
  p.answers("split", { parts: [part("One"), part("Two")] });
  p.answers("prd", PRD);
  p.answers("tasks", DERIVED);
  const shapes = [];
  for (const line of READINGS) {
    const { out, err } = await p.start([...line.split(" "), "--json"]).ended;
    expect(out, `${line}: ${err}`).not.toBe("");
    shapes.push(...shapeOf(JSON.parse(out), `${line}: `));
  }
  await p.whilly(0, "cancel", "handoff");
  const printed = linesOf((await p.run(1)).out);
  await expectKept("json", [
    ...shapes,
    ...printed.flatMap((line) => shapeOf(line, `headless ${line.event}: `)),
    ...linesOf(p.read("whilly_logs/whilly_events.jsonl")).flatMap((line) => shapeOf(line, `event ${line.event}: `)),
    ...shapeOf(JSON.parse(p.read(printed.at(-1).report)), "report: "),
  ]);
});
