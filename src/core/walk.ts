import { OUTCOMES, type PipelineNode, type StepResult, type Wire } from "./pipeline.ts";

export interface DueStep {
  /** The step's path with each enclosing round and visit, such as `1:loop/#2/0:agent`. Unique within a run. */
  key: string;
  kind: string;
  params: Record<string, unknown>;
  /** The outcome that sent the work round again or along a wire; null the first time through. */
  previous: StepResult | null;
}

export type Walk = { type: "due"; steps: DueStep[] } | Ended;
type Ended = { type: "ended"; result: StepResult; jump?: Jump };
type Jump = Wire & { from: string };

interface Place {
  key: string;
  /** The path without rounds and visits: the same each time the node is reached. */
  path: string;
  previous: StepResult | null;
  resultOf(key: string): StepResult | null | undefined;
}

/**
 * Looks each step's key up in the record and returns the steps that have no outcome yet, or how the pipeline ended.
 * It keeps nothing between calls, so the same call starts a task, continues it and resumes it after a crash.
 */
export function walk(pipeline: PipelineNode, resultOf: Place["resultOf"]): Walk {
  return walkNode(pipeline, { key: "", path: "", previous: null, resultOf });
}

function walkNode(node: PipelineNode, at: Place): Walk {
  const walked = walkBody(node, at);
  if (walked.type === "due" || walked.jump) return walked;
  const wire = node.wires?.[walked.result.outcome];
  return wire ? { ...walked, jump: { ...wire, from: `${at.path}>${walked.result.outcome}` } } : walked;
}

function walkBody(node: PipelineNode, at: Place): Walk {
  switch (node.type) {
    case "step": {
      const result = at.resultOf(at.key);
      if (result) return { type: "ended", result };
      return { type: "due", steps: [{ key: at.key, kind: node.kind, params: node.params, previous: at.previous }] };
    }
    case "sequence":
      return walkSequence(node.nodes, at);
    case "loop":
      return walkLoop(node.body, node.max, at);
    case "parallel":
      return walkParallel(node.nodes, at);
  }
}

function walkSequence(nodes: PipelineNode[], at: Place): Walk {
  const visits = nodes.map(() => 0);
  const jumpsTaken = new Map<string, number>();
  let { previous } = at;
  let index = 0;
  for (let node = nodes[0]; node; node = nodes[index]) {
    const visit = (visits[index] ?? 0) + 1;
    visits[index] = visit;
    const walked = walkNode(node, inside({ ...at, previous }, nameOf(node, index), visit > 1 ? `@${visit}` : ""));
    if (walked.type === "due") return walked;
    const { jump, result } = walked;
    if (!jump) {
      if (result.outcome !== "ok") return walked;
      index++;
      continue;
    }
    const target = nodes.findIndex(({ id }) => id === jump.to);
    if (target < 0) return walked;
    if (target <= index) {
      const taken = (jumpsTaken.get(jump.from) ?? 0) + 1;
      if (taken > jump.max) return { type: "ended", result: spent(result, jump) };
      jumpsTaken.set(jump.from, taken);
    }
    previous = result;
    index = target;
  }
  return { type: "ended", result: { outcome: "ok" } };
}

// Work that was sent back and may go back no more has not succeeded, even if the wire was on `ok`.
const spent = (result: StepResult, { to, max }: Wire): StepResult =>
  result.outcome === "ok" ? { outcome: "fail", summary: `went back to "${to}" ${max} times, its limit` } : result;

function walkLoop(body: PipelineNode, max: number, at: Place): Walk {
  let { previous } = at;
  for (let round = 1; ; round++) {
    const walked = walkNode(body, inside({ ...at, previous }, "#", String(round)));
    if (walked.type === "due" || walked.jump) return walked;
    if (walked.result.outcome !== "fail" || walked.result.final || round >= max) return walked;
    previous = walked.result;
  }
}

function walkParallel(nodes: PipelineNode[], at: Place): Walk {
  const walks = nodes.map((node, index) => walkNode(node, inside(at, nameOf(node, index), "")));
  const steps = walks.flatMap((walked) => (walked.type === "due" ? walked.steps : []));
  if (steps.length > 0) return { type: "due", steps };
  const badness = ({ result, jump }: Ended) => OUTCOMES.indexOf(result.outcome) * 2 + (jump ? 1 : 0);
  return walks
    .filter((walked) => walked.type === "ended")
    .reduce((worst, next) => (badness(next) > badness(worst) ? next : worst), {
      type: "ended",
      result: { outcome: "ok" },
    });
}

const nameOf = (node: PipelineNode, index: number) =>
  `${index}:${node.id ?? (node.type === "step" ? node.kind : node.type)}`;

const inside = (at: Place, name: string, counter: string): Place => ({
  ...at,
  key: `${at.key}${at.key && "/"}${name}${counter}`,
  path: `${at.path}/${name}`,
});
