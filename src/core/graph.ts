import type { TaskSpec } from "./task.ts";
import { listed } from "./text.ts";

type Linked = Pick<TaskSpec, "id" | "dependencies">;

/** Says what makes these tasks impossible to order, and how to mend it; null if nothing does. */
export function graphFault(tasks: Linked[]): { index: number; text: string } | null {
  const indexOf = new Map<string, number>();
  for (const [index, { id }] of tasks.entries()) {
    if (indexOf.has(id)) return { index, text: `the id "${id}" is used twice. Give each task an id of its own.` };
    indexOf.set(id, index);
  }
  for (const [index, { id, dependencies }] of tasks.entries()) {
    const unknown = dependencies.find((dependency) => !indexOf.has(dependency));
    if (unknown === undefined) continue;
    const near = tasks.find((task) => task.id.toLowerCase() === unknown.toLowerCase());
    const fix = near ? `Did you mean "${near.id}"?` : "Add that task, or remove the dependency.";
    return { index, text: `task "${id}" depends on "${unknown}", which is not in the backlog. ${fix}` };
  }
  const cycle = findCycle(tasks);
  if (cycle[0] === undefined) return null;
  const ring = cycle.length > 12 ? listed(cycle, 12) : [...cycle, cycle[0]].join(" → ");
  return {
    index: indexOf.get(cycle[0]) ?? 0,
    text: `the dependencies form a cycle: ${ring}. Remove one of them.`,
  };
}

/** Each task's wave: 1 with no dependencies, else one more than its latest. Tasks on or behind a cycle have none. */
export function waves(tasks: Linked[]): Map<string, number> {
  const dependents = new Map(tasks.map((task) => [task.id, [] as string[]]));
  const waitingOn = new Map(tasks.map((task) => [task.id, new Set(task.dependencies)]));
  for (const [id, dependencies] of waitingOn) for (const other of dependencies) dependents.get(other)?.push(id);
  const waveOf = new Map(tasks.filter((task) => task.dependencies.length === 0).map((task) => [task.id, 1]));
  // A Map's iterator also visits what is added meanwhile, which makes it the queue.
  for (const [id, wave] of waveOf) {
    for (const dependent of dependents.get(id) ?? []) {
      const rest = waitingOn.get(dependent);
      rest?.delete(id);
      if (rest?.size === 0) waveOf.set(dependent, wave + 1);
    }
  }
  return waveOf;
}

/** For each task, how many are in the longest chain that starts with it. */
export function chainLengths(tasks: Linked[]): Map<string, number> {
  const dependents = new Map(tasks.map(({ id }) => [id, [] as string[]]));
  for (const { id, dependencies } of tasks) for (const other of dependencies) dependents.get(other)?.push(id);
  return waves([...dependents].map(([id, after]) => ({ id, dependencies: after })));
}

function findCycle(tasks: Linked[]): string[] {
  const ordered = waves(tasks);
  const stuck = new Map(tasks.filter((task) => !ordered.has(task.id)).map((task) => [task.id, task]));
  const trail = new Set<string>();
  let id = stuck.keys().next().value;
  while (id !== undefined && !trail.has(id)) {
    trail.add(id);
    id = stuck.get(id)?.dependencies.find((dependency) => stuck.has(dependency));
  }
  return id === undefined ? [] : [...trail].slice([...trail].indexOf(id));
}

/** The sets of two or more nodes in which each can be reached from each other. This is Tarjan's walk, with no recursion. */
export function rings<T>(nodes: T[], next: (node: T) => T[]): T[][] {
  const found: T[][] = [];
  const depthOf = new Map<T, number>();
  const stack: T[] = [];
  const enter = (node: T) => {
    depthOf.set(node, stack.length);
    return { node, depth: stack.length, low: stack.push(node) - 1, edges: next(node).values() };
  };
  for (const start of nodes) {
    const path = depthOf.has(start) ? [] : [enter(start)];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const { done, value } = top.edges.next();
      if (!done && !depthOf.has(value)) path.push(enter(value));
      else if (!done) top.low = Math.min(top.low, depthOf.get(value) ?? Infinity);
      else {
        path.pop();
        const caller = path.at(-1);
        if (caller && top.low < top.depth) caller.low = Math.min(caller.low, top.low);
        else {
          const ring = stack.splice(top.depth);
          for (const node of ring) depthOf.set(node, Infinity);
          if (ring.length > 1) found.push(ring);
        }
      }
    }
  }
  return found;
}

/** The longest chain of these tasks, first to last: no number of agents finishes them in fewer turns. */
export function criticalPath(tasks: Linked[]): string[] {
  const waveOf = waves(tasks);
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const path: string[] = [];
  let [id] = [...waveOf].reduce<[string?, number?]>((last, entry) => (entry[1] > (last[1] ?? 0) ? entry : last), []);
  while (id !== undefined) {
    path.push(id);
    const wave = waveOf.get(id) ?? 0;
    id = byId.get(id)?.dependencies.find((other) => waveOf.get(other) === wave - 1);
  }
  return path.reverse();
}
