import assert from "node:assert/strict";
import fc from "fast-check";
import { expect, test } from "vitest";
import { childrenOf, isOwnStep, OUTCOMES, pathOf } from "../../src/core/pipeline.ts";
import { walk } from "../../src/core/walk.ts";
import { compilePipeline, loadPipeline } from "../../src/pipeline/index.ts";
import { builtInSteps } from "../../src/steps/index.ts";

const SEEDED = { seed: 7, numRuns: 2000 };
const steps = new Map([...builtInSteps, ...["a", "b", "c"].map((kind) => [kind, { edits: false }])]);
const LIMITS = { root: "/", attempts: 2, steps };

/** Runs a pipeline to its end, one due step at a time, and returns the steps in the order that they ran. */
function play(pipeline, resultOf, pick = () => 0) {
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
    const result = resultOf(step);
    record.set(step.key, typeof result === "string" ? { outcome: result, output: step.key } : result);
    ran.push({ ...step, beside: walked.steps });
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
  const [body, max] = [tie("node"), fc.integer({ min: 1, max: 3 })];
  const nodes = fc.array(body, { minLength: 1, maxLength: 3 });
  const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });
  const shape = (type, parts) => fc.record({ type: fc.constant(type), wires, ...parts });
  return {
    node: fc.oneof(
      { maxDepth: 3 },
      { arbitrary: shape("step"), weight: 5 },
      shape("sequence", { nodes }),
      shape("tap", { nodes }),
      shape("parallel", { nodes, width: maybe(max), forked: fc.array(fc.boolean(), { minLength: 3, maxLength: 3 }) }),
      shape("loop", { max, body, hasUntil: fc.boolean() }),
      shape("retry", { max, body, backoffMs: fc.constantFrom(0, 5) }),
      shape("map", { body, width: max, forked: fc.boolean() }),
      shape("switch", { nodes, otherwise: maybe(body) }),
      shape("try", { body, catch: maybe(body), finally: maybe(body) }),
      shape("composite", { body, params: fc.constantFrom({}, { name: "{{item.id}}" }) }),
    ),
  };
});

/** Names each node and expression by its place, and aims each wire at some node of an enclosing list. */
function build(shape, id, targets) {
  const wires =
    targets.length > 0
      ? shape.wires.map(([outcome, n, max]) => [outcome, { to: targets[n % targets.length], max }])
      : [];
  const childIds = (shape.nodes ?? []).map((_, index) => `${id}.${index}`);
  // No wire leaves a tap or a composite.
  const inner = { sequence: [...targets, ...childIds], tap: childIds, composite: [] }[shape.type] ?? targets;
  const nodes = shape.nodes?.map((child, index) => build(child, childIds[index], inner));
  const parts = ["body", "otherwise", "catch", "finally"].map((part) => [
    part,
    shape[part] && build(shape[part], `${id}.${part}`, inner),
  ]);
  return {
    ...shape,
    ...Object.fromEntries(parts),
    ...{ id, kind: id, over: id, on: id, as: `each ${id}`, until: shape.hasUntil ? id : undefined },
    wires: Object.fromEntries(wires),
    nodes,
    cases: nodes?.map((node, index) => [String(index), node]),
  };
}

const pipelines = fc
  .array(shapes, { minLength: 1, maxLength: 3 })
  .map((nodes) => build({ type: "sequence", wires: [], nodes }, "n", []));

/**
 * The nth run of a step or an expression, for the same items, always ends the same way, whenever it happens. `log`
 * gets each run, with the step whose result it was told of.
 */
function oracle(table, log) {
  const runs = new Map();
  return (name, { items, told }, type) => {
    const what = `${name} ${type ?? ""} [${items}]`;
    runs.set(what, (runs.get(what) ?? 0) + 1);
    const by = `${what} ${runs.get(what)}`;
    log.push(`${by} after ${told}`);
    const spread = [...by].reduce((sum, character) => (sum * 31 + character.charCodeAt(0)) % 10_007, 0);
    if (type) {
      const values = { condition: spread % 3 > 0, list: ["a", "b", "c"].slice(spread % 4), word: String(spread % 4) };
      return { outcome: "ok", outputs: { value: values[type] } };
    }
    const outcome = table[spread % table.length];
    return { outcome, by, final: outcome === "fail" && spread % 11 === 0 };
  };
}
const outcomeTables = fc.array(fc.constantFrom("ok", "ok", "ok", "fail", "fail", ...OUTCOMES), {
  minLength: 7,
  maxLength: 7,
});

/** What the oracle is asked for a due step. */
function questionOf({ kind, params, variables, previous }) {
  const items = Object.entries(variables).flatMap(([name, value]) => (name.startsWith("each") ? value : []));
  if (!isOwnStep(kind)) return [kind, { items, told: previous?.by }];
  return params.expression ? [params.expression, { items }, params.type] : [kind, { items }, "own"];
}

const OK = { outcome: "ok" };
const isOk = ({ outcome, wire }) => outcome === "ok" && !wire;
const isFail = ({ outcome, wire }) => outcome === "fail" && !wire;
const answer = (name, type, { ask, items }) => ask(name, { items }, type).outputs.value;

/** The table of strategies in docs/reference/pipelines.md as an ordinary interpreter, which runs each step as it meets it. */
const RULES = {
  step: ({ kind }, at) => at.ask(kind, at),
  sequence: ({ nodes }, at) => interpretList(nodes, at, 0, [], OK),
  tap: ({ nodes }, at) => interpretList(nodes, at, 0, [], OK) && OK,
  loop({ body, max, until }, at, round = 1) {
    let ended = interpret(body, at);
    if (until && isOk(ended) && !answer(until, "condition", at)) ended = { outcome: "fail" };
    if (!isFail(ended) || ended.final || round === max) return ended;
    return RULES.loop({ body, max, until }, { ...at, told: ended.by }, round + 1);
  },
  retry(node, at, round = 1) {
    const ended = interpret(node.body, at);
    if (!isFail(ended) || ended.final || round === node.max) return ended;
    if (node.backoffMs > 0) answer("@wait", "own", at);
    return RULES.retry(node, at, round + 1);
  },
  parallel({ nodes, forked }, at) {
    const ends = nodes.map((branch) => interpret(branch, at));
    return worstOf(ends, forked.slice(0, nodes.length).includes(true), at);
  },
  map({ over, body, forked }, at) {
    const ends = answer(over, "list", at).map((item) => interpret(body, { ...at, items: [...at.items, item] }));
    return worstOf(ends, forked && ends.length > 0, at);
  },
  switch({ on, nodes, otherwise }, at) {
    const chosen = nodes[answer(on, "word", at)] ?? otherwise;
    return chosen ? interpret(chosen, at) : { outcome: "skip" };
  },
  try(node, at) {
    const tried = interpret(node.body, at);
    const ended = node.catch && isFail(tried) ? interpret(node.catch, { ...at, told: tried.by }) : tried;
    const last = node.finally ? interpret(node.finally, at) : OK;
    return isOk(ended) && !isOk(last) ? last : ended;
  },
  composite({ body, params }, at) {
    if (params.name) answer("@evaluate", "own", at);
    return interpret(body, at);
  },
};

function interpret(node, at) {
  const ended = RULES[node.type](node, at);
  return ended.wire ? ended : { ...ended, wire: node.wires[ended.outcome] };
}

function worstOf(ends, forked, at) {
  for (const own of forked ? ["@fork", "@join"] : []) answer(own, "own", at);
  const badness = ({ outcome, wire }) => OUTCOMES.indexOf(outcome) + (wire ? 0.5 : 0);
  return [OK, ...ends].sort((a, b) => badness(b) - badness(a))[0];
}

function interpretList(nodes, at, index, wiresTaken, last) {
  if (index === nodes.length) return last;
  const ended = interpret(nodes[index], at);
  const { wire, ...result } = ended;
  if (!wire) return isOk(ended) ? interpretList(nodes, at, index + 1, wiresTaken, ended) : ended;
  const target = nodes.findIndex(({ id }) => id === wire.to);
  if (target === -1) return ended;
  const sent = { ...at, told: ended.by };
  if (target > index) return interpretList(nodes, sent, target, wiresTaken);
  if (wiresTaken.filter((taken) => taken === wire).length === wire.max)
    return isOk(result) ? { outcome: "fail" } : result;
  return interpretList(nodes, sent, target, [...wiresTaken, wire]);
}

/** Plays seeded pipelines in a seeded order, and gives `check` each run with what the interpreter made of it. */
function forAnyPipeline(check) {
  fc.assert(
    fc.property(pipelines, outcomeTables, fc.infiniteStream(fc.nat()), (pipeline, table, picks) => {
      const [expected, log] = [[], []];
      const { outcome } = interpret(pipeline, { ask: oracle(table, expected), items: [] });
      fc.pre(expected.length < 100);
      const ask = oracle(table, log);
      const { ran, result } = play(
        pipeline,
        (step) => ask(...questionOf(step)),
        () => picks.next().value,
      );
      check({ pipeline, ran, log, outcome: result.outcome }, { log: expected, outcome });
    }),
    SEEDED,
  );
}

test("any pipeline, resumed after every step and in any order, does just what a plain interpreter does", () => {
  const marks = ["@2", "#2", "*2", "/until", "/wait", "/join", "/case", "/default", "/catch", "/finally", "/params"];
  const seen = Object.fromEntries([...marks, "reordered"].map((mark) => [mark, 0]));
  forAnyPipeline(({ ran, log, outcome }, expected) => {
    expect(log.toSorted()).toEqual(expected.log.toSorted());
    expect(outcome).toBe(expected.outcome);
    for (const mark of marks) if (ran.some(({ key }) => key.includes(mark))) seen[mark]++;
    if (log.some((line, index) => line !== expected.log[index])) seen.reordered++;
  });
  // The generator really reaches each construct.
  expect(Object.entries(seen).filter(([, times]) => times < 20)).toEqual([]);
});

/** Each `map` or `parallel` on the way to a step: its key, the branch's key, and whether that branch is forked. */
function branchesTo(key, node, above = []) {
  const [part, ...rest] = key.split("/");
  const child = childrenOf(node).find(({ name }) => name === pathOf(`/${part}`).slice(1));
  if (!child) return [];
  const forked = node.type === "map" ? node.forked : node.forked?.[Number.parseInt(part, 10)];
  const own = { owner: above.join("/"), branch: [...above, part].join("/"), width: node.width ?? Infinity, forked };
  const inner = branchesTo(rest.join("/"), child.node, [...above, part]);
  return node.type === "map" || node.type === "parallel" ? [own, ...inner] : inner;
}

test("branches keep to their width, and each that is forked has a lane of its own from the fork to the join", () => {
  const seen = { full: 0, lanes: 0 };
  forAnyPipeline(({ pipeline, ran }) => {
    const [keys, holders] = [ran.map(({ key }) => key), new Map()];
    for (const [index, { key, lane, beside }] of ran.entries()) {
      const branches = branchesTo(key, pipeline);
      const going = beside.flatMap((step) => branchesTo(step.key, pipeline));
      for (const { owner, width } of branches) {
        const { size } = new Set(going.flatMap((other) => (other.owner === owner ? other.branch : [])));
        assert(size <= width, `${size} branches of ${owner} ran at once`);
        if (size === width && size > 1) seen.full++;
      }
      const own = branches.findLast(({ forked }) => forked);
      assert.equal(Boolean(lane), Boolean(own));
      if (!own) continue;
      assert.equal(holders.get(lane.id) ?? own.branch, own.branch);
      holders.set(lane.id, own.branch);
      const [fork, join] = ["fork", "join"].map((name) => keys.indexOf(`${own.owner}/${name}`));
      assert(fork >= 0 && fork < index && index < join, `${key} ran outside its fork and join`);
      assert(ran[join].params.lanes.some(({ id }) => id === lane.id));
      seen.lanes++;
    }
  });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(100);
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
