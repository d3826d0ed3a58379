import { assertDefined } from "./errors.ts";
import { shortHash } from "./names.ts";
import type { Candidate } from "./pipeline.ts";
import {
  type Lane,
  nameOf,
  OUTCOMES,
  type Outcome,
  OWN_STEPS,
  type PipelineNode,
  type StepResult,
  type Wire,
} from "./pipeline.ts";

/** What a step's expressions can read, besides its task. */
export interface Surroundings {
  /** The outcome that sent the work round again or along a wire; null the first time through. */
  previous: StepResult | null;
  /** Of the innermost loop, from 1. */
  round: number;
  /** The latest result under each id. */
  steps: Map<string, StepResult>;
  /** `params`, `comment`, and each `map`'s item. */
  variables: Record<string, unknown>;
}

export interface DueStep extends Surroundings {
  /** The step's path with each enclosing round, item and visit, such as `1:loop/#2/0:agent`. Unique within a run. */
  key: string;
  kind: string;
  params: Record<string, unknown>;
  /** The key of the innermost branch of a `parallel` or a `map`; empty outside any. */
  branch: string;
  /** Null in the task's own workspace. */
  lane: Lane | null;
  /** The outcomes that a wire around it would take somewhere. */
  wired: Outcome[];
}

type Walk = { type: "due"; steps: DueStep[] } | Ended;
type Ended = { type: "ended"; result: StepResult; jump?: Jump };
type Jump = Wire & { from: string };
type NodeOf<Type> = PipelineNode & { type: Type };

interface Position extends Omit<DueStep, "kind" | "params"> {
  /** The path without rounds and visits: the same each time the node is reached. */
  path: string;
  resultOf(key: string): StepResult | null | undefined;
}

const ended = (result: StepResult): Ended => ({ type: "ended", result });
const isOk = (walked: Walk): walked is Ended =>
  walked.type === "ended" && walked.result.outcome === "ok" && !walked.jump;

/**
 * Looks each step's key up in the record and returns the steps that have no outcome yet, or how the pipeline ended.
 * It keeps nothing between calls, so the same call starts a task, continues it, resumes it and replays it.
 */
export function walk(pipeline: PipelineNode, resultOf: Position["resultOf"]): Walk {
  const start = { previous: null, round: 1, steps: new Map(), variables: {}, branch: "", lane: null, wired: [] };
  return walkNode(pipeline, { key: "", path: "", resultOf, ...start });
}

function walkNode(node: PipelineNode, at: Position): Walk {
  const wired = Object.keys(node.wires ?? {}) as Outcome[];
  const walked = walkBody(node, wired.length > 0 ? { ...at, wired: [...at.wired, ...wired] } : at);
  if (walked.type === "due") return walked;
  if (node.id) at.steps.set(node.id, walked.result);
  const wire = !walked.jump && node.wires?.[walked.result.outcome];
  return wire ? { ...walked, jump: { ...wire, from: `${at.path}>${walked.result.outcome}` } } : walked;
}

function walkBody(node: PipelineNode, at: Position): Walk {
  switch (node.type) {
    case "step":
      return walkStep(node, at);
    case "sequence":
      return walkSequence(node.nodes, at);
    case "tap": {
      const walked = walkSequence(node.nodes, at);
      return walked.type === "due" ? walked : ended({ outcome: "ok" });
    }
    case "loop":
      return walkLoop(node, at);
    case "retry":
      return walkRetry(node, at);
    case "parallel": {
      const branches = node.nodes.map((child, index) => ({
        node: child,
        at: inside(at, nameOf(child, index)),
        forked: node.forked?.[index] ?? false,
      }));
      return walkBranches(branches, node.width ?? Infinity, at);
    }
    case "map":
      return walkMap(node, at);
    case "best_of":
      return walkBestOf(node, at);
    case "switch":
      return walkSwitch(node, at);
    case "try":
      return walkTry(node, at);
    case "composite":
      return walkComposite(node, at);
  }
}

function step(at: Position, kind: string, params: Record<string, unknown>): Walk {
  const result = at.resultOf(at.key);
  if (result) return ended(result);
  const { key, previous, round, steps, variables, branch, lane, wired } = at;
  return { type: "due", steps: [{ key, kind, params, previous, round, steps, variables, branch, lane, wired }] };
}

/** Goes on with an expression's value, once the journal has it. */
function withValue(at: Position, name: string, params: Record<string, unknown>, next: (value: unknown) => Walk): Walk {
  const walked = step(inside(at, name), OWN_STEPS.evaluate, params);
  return isOk(walked) ? next(walked.result.outputs?.value) : walked;
}

function walkStep(node: NodeOf<"step">, at: Position): Walk {
  let { previous } = at;
  for (let visit = 1; ; visit++) {
    const here = visit > 1 ? inside({ ...at, previous }, "#", visit) : at;
    const walked = step(here, node.kind, node.params);
    const comment = walked.type === "ended" && walked.result.comment;
    if (!comment) return walked;
    const variables = { ...at.variables, comment };
    const answered = walkNode(
      node.body ?? { type: "sequence", nodes: [] },
      inside({ ...here, previous: walked.result, variables }, "do"),
    );
    if (answered.type === "due" || answered.jump) return answered;
    previous = answered.result;
  }
}

function walkSequence(nodes: PipelineNode[], at: Position): Walk {
  const visits = nodes.map(() => 0);
  const jumpsTaken = new Map<string, number>();
  let { previous } = at;
  let last: StepResult = { outcome: "ok" };
  let index = 0;
  for (let node = nodes[0]; node; node = nodes[index]) {
    const visit = (visits[index] ?? 0) + 1;
    visits[index] = visit;
    const walked = walkNode(node, inside({ ...at, previous }, nameOf(node, index), visit > 1 ? `@${visit}` : ""));
    if (walked.type === "due") return walked;
    const { jump, result } = walked;
    last = result;
    if (!jump) {
      if (result.outcome !== "ok") return walked;
      index++;
      continue;
    }
    const target = nodes.findIndex(({ id }) => id === jump.to);
    if (target < 0) return walked;
    if (target <= index && result.outcome === "rejected" && result.final) return ended(result);
    if (target <= index && !result.sentBack) {
      const taken = (jumpsTaken.get(jump.from) ?? 0) + 1;
      if (taken > jump.max) return ended(spent(result, jump));
      jumpsTaken.set(jump.from, taken);
    }
    previous = result;
    index = target;
  }
  return ended(last);
}

// Work that was sent back and may go back no more has not succeeded, even if the wire was on `ok`.
const spent = (result: StepResult, { to, max }: Wire): StepResult =>
  result.outcome === "ok" ? { outcome: "fail", summary: `went back to "${to}" ${max} times, its limit` } : result;

const goesRound = (walked: Walk): walked is Ended =>
  walked.type === "ended" && !walked.jump && walked.result.outcome === "fail" && !walked.result.final;

function walkLoop({ body, max, until }: NodeOf<"loop">, at: Position): Walk {
  let { previous } = at;
  let left = max ?? Infinity;
  for (let round = 1; ; round++) {
    const here = inside({ ...at, previous, round }, "#", round);
    const done = walkNode(body, here);
    const unmet = () => {
      const summary = `\`${until}\` does not hold after ${round} round${round > 1 ? "s" : ""}`;
      return ended({ outcome: "fail", summary, output: (isOk(done) && done.result.output) || summary });
    };
    const walked =
      until !== undefined && isOk(done)
        ? withValue(here, "until", { expression: until, type: "condition" }, (holds) => (holds ? done : unmet()))
        : done;
    if (!goesRound(walked) || (!walked.result.sentBack && --left === 0)) return walked;
    previous = walked.result;
  }
}

function walkRetry({ body, max, backoffMs }: NodeOf<"retry">, at: Position): Walk {
  let left = max ?? Infinity;
  for (let round = 1; ; round++) {
    const here = inside(at, "#", round);
    const walked = walkNode(body, here);
    if (!goesRound(walked) || (!walked.result.sentBack && --left <= 0)) return walked;
    const waited = backoffMs > 0 && step(inside(here, "wait"), OWN_STEPS.wait, { ms: backoffMs });
    if (waited && !isOk(waited)) return waited;
  }
}

function walkMap({ over, as, width, forked, body }: NodeOf<"map">, at: Position): Walk {
  return withValue(at, "over", { expression: over, type: "list" }, (list) => {
    const branches = (list as unknown[]).map((value, index) => ({
      node: body,
      at: inside({ ...at, variables: { ...at.variables, [as]: value } }, "*", index + 1),
      forked,
    }));
    return walkBranches(branches, width, at);
  });
}

/** Every branch runs to its end, whatever the others do, and the work of each comes back in their order. */
function walkBranches(
  branches: { node: PipelineNode; at: Position; forked: boolean }[],
  width: number,
  at: Position,
): Walk {
  const fork = branches.some(({ forked }) => forked) && step(inside(at, "fork"), OWN_STEPS.fork, {});
  if (fork && !isOk(fork)) return fork;
  const from = fork ? String(fork.result.outputs?.commit) : "";
  const due: DueStep[][] = [];
  const ends: (Ended & { steps: Position["steps"]; lane: Lane | null })[] = [];
  for (const branch of branches) {
    if (due.length >= width) break;
    const lane = branch.forked ? { ...at.lane, id: shortHash(branch.at.key), from } : null;
    const steps = new Map(at.steps);
    const walked = walkNode(branch.node, { ...branch.at, steps, branch: branch.at.key, lane: lane ?? at.lane });
    if (walked.type === "due") due.push(walked.steps);
    else ends.push({ ...walked, steps, lane });
  }
  if (due.length > 0) return { type: "due", steps: due.flat() };
  const joined = fork && step(inside(at, "join"), OWN_STEPS.join, { lanes: ends.flatMap(({ lane }) => lane ?? []) });
  if (joined && joined.type === "due") return joined;

  const before = new Map(at.steps);
  const results = ends.map(({ result, steps }) => ({
    outcome: result.outcome,
    output: result.output ?? "",
    outputs: outputsOf(result, steps, before),
  }));
  for (const { steps } of ends)
    for (const [id, result] of steps) if (result !== before.get(id)) at.steps.set(id, result);
  const all = [...(joined ? [joined] : []), ...ends];
  const badness = ({ result, jump }: Ended) => OUTCOMES.indexOf(result.outcome) * 2 + (jump ? 1 : 0);
  const { result, jump } = all.reduce(
    (worst, next) => (badness(next) > badness(worst) ? next : worst),
    ended({ outcome: "ok" }),
  );
  const alike = all.filter((end) => end.result.outcome === result.outcome).flatMap((end) => end.result.output || []);
  return {
    type: "ended",
    result: { ...result, output: alike.join("\n\n"), outputs: { results } },
    ...(jump && { jump }),
  };
}

/** An agent that calls for a person only drops out. One that a person sends back does the body again, and is then shown again. */
function walkBestOf({ agents, body, judge, asks }: NodeOf<"best_of">, at: Position): Walk {
  const fork = step(inside(at, "fork"), OWN_STEPS.fork, {});
  if (!isOk(fork)) return fork;
  const entrants = agents.map((agent, index) => {
    const twins = agents.slice(0, index).filter((other) => other === agent).length;
    const { key: branch } = inside(at, "*", index + 1);
    const lane = { id: shortHash(branch), from: String(fork.result.outputs?.commit), agent };
    return { name: twins > 0 ? `${agent}-${twins + 1}` : agent, lane, branch };
  });
  const attempt = (index: number, visit: string, previous: StepResult | null) => {
    const { lane, branch } = assertDefined(entrants[index]);
    const own = { ...at, previous, lane, branch, steps: new Map(at.steps), wired: ["needs_human" as const] };
    return walkNode(body, inside(own, "*", `${index + 1}${visit}`));
  };
  const walks = entrants.map((_, index) => attempt(index, "", at.previous));

  let advice: Record<string, unknown> | undefined;
  for (let visit = 1; ; visit++) {
    const due = walks.flatMap((walked) => (walked.type === "due" ? walked.steps : []));
    if (due.length > 0) return { type: "due", steps: due };
    const candidates: Candidate[] = entrants.map((entrant, index) => {
      const { outcome, summary } = (walks[index] as Ended).result;
      return { ...entrant, outcome, summary };
    });
    if (judge && visit === 1 && walks.filter(isOk).length > 1) {
      const compared = step(inside(at, "compare"), OWN_STEPS.compare, { candidates });
      if (!isOk(compared)) return compared;
      const variables = { ...at.variables, candidates: compared.result.output };
      const judged = walkNode(judge, inside({ ...at, variables, wired: ["needs_human"] }, "judge"));
      if (judged.type === "due") return judged;
      advice = isOk(judged) ? judged.result.outputs : undefined;
    }
    const suffix = visit > 1 ? `@${visit}` : "";
    const picked = step(inside(at, "pick", suffix), OWN_STEPS.pick, { candidates, advice, asks: asks || visit > 1 });
    const again = picked.type === "ended" ? picked.result.outputs?.again : undefined;
    if (picked.type === "due" || typeof again !== "number") return picked;
    walks[again] = attempt(again, `@${visit + 1}`, picked.result);
    advice = { best: letterOf(again) };
  }
}

/** A judge is not told whose work is whose. */
export const letterOf = (index: number): string => String.fromCharCode(65 + index);

/** What a part with a scope of its own gives out: the outputs of its steps that have ids, and of its last. */
const outputsOf = (last: StepResult, steps: Position["steps"], before: Position["steps"]): Record<string, unknown> =>
  Object.assign(
    {},
    ...[...steps].flatMap(([id, result]) => (result === before.get(id) ? [] : [result.outputs])),
    last.outputs,
  );

function walkSwitch({ on, cases, otherwise }: NodeOf<"switch">, at: Position): Walk {
  return withValue(at, "on", { expression: on, type: "word" }, (value) => {
    const index = cases.findIndex(([word]) => word === value);
    const chosen = cases[index]?.[1] ?? otherwise;
    if (!chosen) return ended({ outcome: "skip", summary: `\`${on}\` is ${value}, which has no case` });
    return walkNode(chosen, inside(at, index < 0 ? "default" : `case${index}`));
  });
}

function walkTry(node: NodeOf<"try">, at: Position): Walk {
  let walked = walkNode(node.body, inside(at, "do"));
  if (node.catch && walked.type === "ended" && !walked.jump && walked.result.outcome === "fail") {
    walked = walkNode(node.catch, inside({ ...at, previous: walked.result }, "catch"));
  }
  if (walked.type === "due" || !node.finally) return walked;
  const last = walkNode(node.finally, inside(at, "finally"));
  return last.type === "due" || (isOk(walked) && !isOk(last)) ? last : walked;
}

function walkComposite({ params, body }: NodeOf<"composite">, at: Position): Walk {
  const enter = (values: unknown): Walk => {
    const steps = new Map(at.steps);
    const walked = walkNode(body, inside({ ...at, steps, variables: { ...at.variables, params: values } }, "do"));
    return walked.type === "due"
      ? walked
      : ended({ ...walked.result, outputs: outputsOf(walked.result, steps, at.steps) });
  };
  return JSON.stringify(params).includes("{{") ? withValue(at, "params", { template: params }, enter) : enter(params);
}

const inside = (at: Position, name: string, counter: string | number = ""): Position => ({
  ...at,
  key: `${at.key}${at.key && "/"}${name}${counter}`,
  path: `${at.path}/${name}`,
});
