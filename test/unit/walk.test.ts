import fc from "fast-check";
import { expect, test } from "vitest";
import { compilePipeline, loadPipeline } from "../../src/config/pipeline/index.ts";
import { OUTCOMES } from "../../src/core/pipeline.ts";
import { walk } from "../../src/core/walk.ts";
import { builtInSteps } from "../../src/steps/index.ts";

const SEEDED = { seed: 7, numRuns: 1000 };
const steps = new Map([...builtInSteps, ...["a", "b", "c"].map((kind) => [kind, { edits: false }])]);
const LIMITS = { root: "/", attempts: 2, steps };

/** Runs a pipeline to its end, one due step at a time, and returns the steps in the order that they ran. */
function play(pipeline, outcomeOf, pick = () => 0) {
  const record = new Map();
  const ran = [];
  for (let stillDue = []; ; ) {
    const walked = walk(pipeline, (key) => record.get(key));
    const keys = walked.type === "due" ? walked.steps.map(({ key }) => key) : [];
    // A step that is under way is never dropped, due twice, or due again once it has an outcome.
    if (
      stillDue.some((key) => !keys.includes(key)) ||
      new Set(keys).size < keys.length ||
      keys.some((key) => record.has(key))
    ) {
      expect.fail(`after ${[...record.keys()]} these were due: ${keys}`);
    }
    if (walked.type === "ended") return { ran, result: walked.result };
    const step = walked.steps[pick() % keys.length];
    record.set(step.key, { outcome: outcomeOf(step), output: step.key });
    ran.push(step);
    stillDue = keys.filter((key) => key !== step.key);
  }
}

const scripted = (yaml, outcomes) => {
  const { ran, result } = play(
    compilePipeline({ text: yaml, file: "flow.yaml" }, LIMITS).root,
    ({ kind }) => outcomes[kind]?.shift() ?? "ok",
  );
  return `${ran.flatMap(({ kind }) => (kind.length === 1 ? kind : [])).join(" ")} → ${result.outcome}`;
};

const { node: shapes } = fc.letrec((tie) => {
  const wires = fc.array(fc.tuple(fc.constantFrom(...OUTCOMES), fc.nat(), fc.integer({ min: 1, max: 2 })), {
    maxLength: 2,
  });
  const nodes = fc.array(tie("node"), { minLength: 1, maxLength: 3 });
  return {
    node: fc.oneof(
      { maxDepth: 3 },
      fc.record({ type: fc.constant("step"), wires }),
      fc.record({ type: fc.constant("sequence"), wires, nodes }),
      fc.record({ type: fc.constant("parallel"), wires, nodes }),
      fc.record({ type: fc.constant("loop"), wires, max: fc.integer({ min: 1, max: 3 }), body: tie("node") }),
    ),
  };
});

/** Names each node by its place, and aims each wire at some node of an enclosing list. */
function build(shape, id, targets) {
  const wires =
    targets.length > 0
      ? shape.wires.map(([outcome, n, max]) => [outcome, { to: targets[n % targets.length], max }])
      : [];
  const childIds = (shape.nodes ?? []).map((_, index) => `${id}.${index}`);
  const inner = shape.type === "sequence" ? [...targets, ...childIds] : targets;
  const nodes = shape.nodes?.map((child, index) => build(child, childIds[index], inner));
  return {
    ...shape,
    id,
    kind: id,
    wires: Object.fromEntries(wires),
    nodes,
    body: shape.body && build(shape.body, `${id}.b`, targets),
  };
}

const pipelines = fc
  .array(shapes, { minLength: 1, maxLength: 3 })
  .map((nodes) => build({ type: "sequence", wires: [], nodes }, "n", []));

/** A step's nth run always ends the same way, whenever it happens. */
function oracle(table) {
  const runs = new Map();
  return ({ kind }) => {
    runs.set(kind, (runs.get(kind) ?? 0) + 1);
    const spread = [...kind].reduce((sum, character) => sum * 3 + character.charCodeAt(0), runs.get(kind));
    return table[spread % table.length];
  };
}
const outcomeTables = fc.array(fc.constantFrom("ok", "ok", "ok", "fail", "fail", ...OUTCOMES), {
  minLength: 7,
  maxLength: 7,
});

/** The same rules as an ordinary interpreter, which runs each step as it meets it and keeps no record. */
function interpret(node, run) {
  let ended = null;
  if (node.type === "step") ended = { outcome: run(node) };
  if (node.type === "loop") {
    let round = 0;
    do ended = interpret(node.body, run);
    while (++round < node.max && ended.outcome === "fail" && !ended.wire);
  }
  if (node.type === "parallel") {
    const badness = ({ outcome, wire }) => OUTCOMES.indexOf(outcome) + (wire ? 0.5 : 0);
    [ended] = node.nodes.map((branch) => interpret(branch, run)).sort((a, b) => badness(b) - badness(a));
  }
  if (node.type === "sequence") ended = interpretList(node.nodes, run, 0, []);
  return ended.wire ? ended : { ...ended, wire: node.wires[ended.outcome] };
}

function interpretList(nodes, run, index, wiresTaken) {
  if (index === nodes.length) return { outcome: "ok" };
  const { outcome, wire } = interpret(nodes[index], run);
  if (!wire) return outcome === "ok" ? interpretList(nodes, run, index + 1, wiresTaken) : { outcome };
  const target = nodes.findIndex(({ id }) => id === wire.to);
  if (target === -1) return { outcome, wire };
  if (target > index) return interpretList(nodes, run, target, wiresTaken);
  if (wiresTaken.filter((taken) => taken === wire).length === wire.max)
    return { outcome: outcome === "ok" ? "fail" : outcome };
  return interpretList(nodes, run, target, [...wiresTaken, wire]);
}

test("any pipeline, resumed after every step and in any order, does just what a plain interpreter does", () => {
  const seen = { backWires: 0, rounds: 0, parallel: 0 };
  fc.assert(
    fc.property(pipelines, outcomeTables, fc.infiniteStream(fc.nat()), (pipeline, table, picks) => {
      const [expected, outcomeOf] = [[], oracle(table)];
      const { outcome } = interpret(pipeline, (step) => expected.push(step.kind) && outcomeOf(step));
      fc.pre(expected.length < 200);
      const { ran, result } = play(pipeline, oracle(table), () => picks.next().value);
      expect(ran.map(({ kind }) => kind).sort()).toEqual(expected.toSorted());
      expect(result.outcome).toBe(outcome);
      if (ran.some(({ key }) => key.includes("@2"))) seen.backWires++;
      if (ran.some(({ key }) => key.includes("#2"))) seen.rounds++;
      if (ran.some(({ kind }, index) => kind !== expected[index])) seen.parallel++;
    }),
    SEEDED,
  );
  // The generator really reaches each construct.
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(30);
});

test("the default recipe sends a failure back to the agent, and stops when the attempts are spent", () => {
  const { ran, result } = play(loadPipeline("recipe:default", LIMITS).root, ({ kind }) =>
    kind === "verify" ? "fail" : "ok",
  );
  expect(ran.map(({ kind }) => kind)).toEqual(["setup", "agent", "verify", "agent", "verify"]);
  expect([ran[1].previous, ran[3].previous.output]).toEqual([null, ran[2].key]);
  expect(result.outcome).toBe("fail");
});

test("a step's key is part of the journal's format", () => {
  const { ran } = play(loadPipeline("recipe:default", LIMITS).root, () => "ok");
  expect(ran.map(({ key }) => key)).toEqual(["0:setup", "1:loop/#1/0:agent", "1:loop/#1/1:verify", "1:loop/#1/2:land"]);
});

test.each([
  ["[{a: {}, wires: {fail: mend}}, {b: {}}, {id: mend, c: {}}]", { a: ["fail"] }, "a c → ok"],
  ["[{id: fix, a: {}}, {b: {}, wires: {rejected: fix}}]", { b: ["rejected"] }, "a b a b → ok"],
  ["[{id: fix, a: {}}, {b: {}, wires: {rejected: fix}}]", { b: Array(9).fill("rejected") }, "a b a b a b → rejected"],
  [
    "[{id: top, a: {}}, {loop: {max: 3, do: [{b: {}, wires: {skip: top}}]}}]",
    { b: ["fail", "skip"] },
    "a b b a b → ok",
  ],
  ["[{parallel: [{a: {}}, {b: {}}]}, {c: {}}]", { a: ["skip"], b: ["needs_human"] }, "a b → needs_human"],
])("%s with %j runs %s", (yaml, outcomes, story) => {
  expect(scripted(`pipeline: ${yaml}`, outcomes)).toBe(story);
});
