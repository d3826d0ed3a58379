import { childrenOf, type Outcome, type PipelineNode, pathOf } from "./pipeline.ts";
import type { StepState } from "./state.ts";
import { duration, oneLine } from "./text.ts";

interface TreeLine {
  depth: number;
  text: string;
  /** For a step that has been reached: how its latest visit stands. */
  state: Outcome | "running" | null;
}

/** The pipeline with its composites expanded, one node to a line, and where these steps have got to in it. */
export function treeOf(pipeline: PipelineNode, steps: ReadonlyMap<string, StepState> = new Map()): TreeLine[] {
  const states = new Map<string, TreeLine["state"]>();
  for (const [key, { result }] of steps) {
    // A step that is asked again after a comment has a round of its own.
    const path = pathOf(key).replace(/\/#(?=\/do\/|$)/g, "");
    if (states.get(path) !== "running") states.set(path, result?.outcome ?? "running");
  }
  function lines(node: PipelineNode, path: string, depth: number, inParallel = false): TreeLine[] {
    // The setting `reviewer` brings this in, so its workings are nothing that the person has written.
    if (node.type === "composite" && node.uses === "recipe:second-opinion") {
      const inside = [...states].flatMap(([at, state]) => (at.startsWith(`${path}/`) ? state : []));
      const state = inside.includes("running") ? "running" : (inside[0] ?? null);
      return [{ depth, text: oneLine(`${node.id ? `${node.id}: ` : ""}review by ${node.params.reviewer}`), state }];
    }
    // A list shows by its indentation alone.
    const bare = node.type === "sequence" && !inParallel && (!node.id || node.id.startsWith("@")) && !node.wires;
    // Most landings need no review, and so get no comment.
    const quiet =
      node.type === "step" && node.kind === "land" && ![...states.keys()].some((at) => at.startsWith(`${path}/`));
    const inner = (quiet ? [] : childrenOf(node)).flatMap(({ name, node: child, role }) => {
      const at = depth + (bare ? 0 : 1);
      const below = lines(child, `${path}${path && "/"}${name}`, at + (role ? 1 : 0), node.type === "parallel");
      return role ? [{ depth: at, text: `${role}:`, state: null }, ...below] : below;
    });
    return bare ? inner : [{ depth, text: oneLine(describe(node)), state: states.get(path) ?? null }, ...inner];
  }
  return lines(pipeline, "", 0);
}

function describe(node: PipelineNode): string {
  const wires = Object.entries(node.wires ?? {}).map(([outcome, { to }]) => `${outcome} → ${to.replace("@", "")}`);
  return `${node.id ? `${node.id}: ` : ""}${wordsFor(node)}${wires.length > 0 ? ` (${wires.join(", ")})` : ""}`;
}

function wordsFor(node: PipelineNode): string {
  const bound = (max: number | null) => (max === null ? "unbounded" : `max ${max}`);
  switch (node.type) {
    case "step":
      return `${node.kind} ${node.label ?? ""}`;
    case "loop":
      return `loop, ${bound(node.max)}${node.until ? `, until ${node.until}` : ""}`;
    case "retry":
      return `retry, ${bound(node.max)}, after ${duration(node.backoffMs)}`;
    case "map":
      return `map ${node.as} over ${node.over}${node.width > 1 ? `, ${node.width} at once` : ""}`;
    case "best_of":
      return `best of ${node.agents.join(", ")}`;
    case "switch":
      return `switch on ${node.on}`;
    case "composite":
      return `composite ${node.uses}`;
    default:
      return node.type;
  }
}
