import fs from "node:fs";
import { expect, test } from "vitest";
import { PACKAGE, task } from "../support/project.ts";
import { thorough } from "../support/thorough.ts";
import { REFUSED, SET_ASIDE } from "./pairs/exceptions.ts";
import { FEATURES } from "./pairs/features.ts";
import { appliesTo, idsIn, sceneWith, setAsideBy } from "./pairs/scene.ts";
import { JOB } from "./pairs/work.ts";

/**
 * The usual suite runs the first. In the others the controller is killed, a task needs a repair, and each pull request
 * gets a comment.
 */
const COMBINATIONS = [
  ["worktree", "sandbox", "stacking", "fleet", "plan pull", "acp", "quick job"],
  ["worktree", "sandbox", "stacking", "fleet", "plan pull", "pipeline", "acp", "quick job"],
  ["worktree", "sandbox", "stacking", "fleet", "task pulls", "pipeline", "acp", "quick job"],
  ["copy", "sandbox", "stacking", "fleet", "pipeline", "acp", "quick job"],
  ["none", "stacking", "fleet", "pipeline", "acp", "quick job"],
  ["worktree", "stacking", "fleet", "best_of"],
  ["worktree", "fleet", "task pulls", "best_of", "reviewer"],
  ["worktree", "stacking", "plan pull", "best_of", "reviewer", "quick job"],
  ["copy", "best_of", "reviewer"],
];

const NAMES = Object.keys(FEATURES);
const SEVERAL_AGENTS = ["best_of", "reviewer"];

const WANTED = [
  ...NAMES.filter((name) => !SEVERAL_AGENTS.includes(name)).flatMap((a, at, all) =>
    all.slice(at + 1).map((b) => [a, b]),
  ),
  ...SEVERAL_AGENTS.flatMap((a) => ["task pulls", "plan pull", "stacking", "copy"].map((b) => [a, b])),
].filter(([a, b]) => (FEATURES[a].key ?? a) !== (FEATURES[b].key ?? b));

/** Some one task meets both, and no third feature sets either aside. */
const tries = (names, pair) =>
  idsIn(names).some((id) =>
    pair.every(
      (name) =>
        names.includes(name) && appliesTo(name, id) && setAsideBy(names, name, id).every((by) => pair.includes(by)),
    ),
  );

test("every pair is in a combination, or is refused", () => {
  const isRefused = (pair) =>
    REFUSED.some((refused) => !refused.files && pair.every((name) => refused.pair.includes(name)));
  const pairs = [...WANTED, ...SET_ASIDE.map(({ feature, under }) => [feature, under])];
  expect(pairs.filter((pair) => !isRefused(pair) && !COMBINATIONS.some((names) => tries(names, pair)))).toEqual([]);
});

test("the manual has a row for each pair that is refused or set aside", () => {
  const manual = fs.readFileSync(`${PACKAGE}/docs/guides/setup.md`, "utf8");
  const rows = /^### Features together$([\s\S]*?)^##/m.exec(manual)[1].split("\n");
  const isListed = (pair, outcome) =>
    rows.some((row) => {
      const [, a = "", b = "", what = ""] = row.split("|");
      return what.includes(outcome) && pair.every((name) => `${a}${b}`.includes(FEATURES[name].spelt));
    });
  expect(REFUSED.filter(({ pair }) => !isListed(pair, "Refused"))).toEqual([]);
  expect(SET_ASIDE.filter(({ feature, under }) => !isListed([feature, under], "Set aside"))).toEqual([]);
});

for (const { pair, files = {}, says } of REFUSED)
  (pair.includes("fleet") ? thorough : test)(
    `${[pair.join(" with "), ...Object.values(files)].join(", as ")} is refused before an agent starts`,
    async () => {
      const { p, flags } = await sceneWith(pair);
      for (const [file, text] of Object.entries(files)) p.write(file, text);
      p.mark("go");
      expect((await p.run(64, ...flags)).err).toMatch(says);
      expect(p.starts()).toEqual([]);
    },
  );

thorough("a backlog that would join a run is refused by that run's isolation", async () => {
  const { p, flags } = await sceneWith(["copy"]);
  p.write("more.json", JSON.stringify({ tasks: [task("C")] }));
  await p.detach(...flags);
  await p.marked("began.A.work");
  const { err } = await p.whilly(64, "run", "more.json", "--pipeline", "recipe:issue-loop", "--detach");
  expect(err).toMatch(/Pull requests need isolation = "worktree", and it is "copy"/);
  expect(p.starts("C")).toEqual([]);
});

for (const [index, names] of COMBINATIONS.entries())
  (index === 0 ? test : thorough)(`work lands with ${names.join(", ")}`, { timeout: 900_000 }, async () => {
    const scene = await sceneWith(names, { isRough: index > 0 });
    const { p } = scene;
    let run = p.launch("--wait", ...scene.flags);
    await p.marked("began.A.work");
    await scene.each("joins");
    if (scene.isRough) {
      run.child.kill("SIGKILL");
      await run.ended;
      run = p.launch("--wait", ...scene.flags);
    }
    const attend = async () => {
      p.mark("go");
      await scene.each("during");
      await scene.reach("the run to end", () => run.child.exitCode !== null);
    };
    const ended = run.ended.then(({ code, err }) => expect(code, err).toBe(0));
    await Promise.all([attend(), ended]);

    for (const { feature, under, says } of SET_ASIDE)
      if (says && names.includes(feature) && names.includes(under)) expect(run.err).toMatch(says);
    expect(scene.notes("B").work.saw).toContain("A.work");
    expect("mended" in scene.notes("A")).toBe(scene.isRough);
    for (const id of idsIn(names)) {
      expect(scene.notes(id), `the work of ${id}`).toHaveProperty("work");
      const status = scene.hub && id !== JOB ? "merged" : "done";
      expect(await scene.taskOf(id), run.err).toMatchObject({ status, verified: true });
      // A feature that is off must not show, so each sign is seen to tell the two apart.
      const asked = NAMES.filter((name) => appliesTo(name, id));
      const shown = await Promise.all(asked.map((name) => FEATURES[name].shows(scene, id)));
      expect(
        asked.filter((_, at) => shown[at]),
        `in force for ${id}`,
      ).toEqual(asked.filter((name) => scene.holds(name, id)));
    }
  });
