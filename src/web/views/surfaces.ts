import { Graph, layout } from "@dagrejs/dagre";
import { machineRows } from "../../app/live/machines.ts";
import { assertDefined } from "../../core/errors.ts";
import { pushTo } from "../../core/lists.ts";
import { callOf, statusOf } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import { isClosed } from "../../core/task.ts";
import { agentAndMachine } from "../../views/machines.ts";
import { checkVerdict } from "../../views/review-sheet.ts";
import { runSummaryOf } from "../../views/run-summary.ts";
import { complianceOf, slotsInUse, textOfTask, toWalk, workedOn } from "../../views/surfaces.ts";
import { checkRow, taskRow } from "./task-row.ts";
import { ofList, ofPlan, page, view } from "./view.ts";

const GROUPS = ["Needs you", "Under way", "To do", "Done", "Skipped"] as const;

function groupOf(task: TaskState): (typeof GROUPS)[number] {
  const status = statusOf(task);
  if (callOf(task)) return "Needs you";
  if (isClosed(status)) return status === "skipped" ? "Skipped" : "Done";
  return status === "pending" ? "To do" : "Under way";
}

export const overviewView = view(
  "The tasks by how they stand, each with its phases over the run",
  ofList,
  (facts, query) => {
    const groups = new Map<string, TaskState[]>();
    for (const task of facts.digest.tasks) pushTo(groups, groupOf(task), task);
    const pages = GROUPS.map((name) => ({
      name,
      ...page(groups.get(name) ?? [], query, textOfTask, (task) => taskRow(facts, task)),
    }));
    return { groups: pages.filter(({ total }) => total > 0) };
  },
);

export const tasksView = view("The tasks in the backlog's order", ofList, (facts, query) =>
  page(facts.digest.tasks, query, textOfTask, (task) => ({
    ...taskRow(facts, task),
    after: task.spec.dependencies.slice(0, 20),
  })),
);

const NODE = { width: 208, height: 56 };
/** More than these cannot be read, and take seconds to lay out. */
const MOST = { nodes: 120, edges: 300 };

let lastDrawing: { key: string; drawing: ReturnType<typeof draw> } | undefined;

function draw(size: number, edges: [number, number][]) {
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 16, ranksep: 56, marginx: 2, marginy: 2 });
  for (let index = 0; index < size; index++) graph.setNode(String(index), { ...NODE });
  for (const [from, to] of edges) graph.setEdge(String(from), String(to), {});
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    places: Array.from({ length: size }, (_, index) => {
      const { x, y } = graph.node(String(index));
      return { x: x - NODE.width / 2, y: y - NODE.height / 2 };
    }),
    ways: edges.map(
      ([from, to]) => graph.edge(String(from), String(to)).points.slice(1, -1) as { x: number; y: number }[],
    ),
  };
}

export const graphView = view("The tasks that depend on others or are depended on, laid out", ofPlan, (facts) => {
  const { tasks } = facts.digest;
  const needed = new Set(tasks.flatMap(({ spec }) => spec.dependencies));
  const linked = tasks.filter(({ task, spec }) => spec.dependencies.length > 0 || needed.has(task));
  // Of a large plan, the part around the first task that is open.
  const first = Math.min(
    linked.findIndex((task) => !isClosed(statusOf(task))) - MOST.nodes / 4,
    linked.length - MOST.nodes,
  );
  const shown = linked.slice(Math.max(0, first)).slice(0, MOST.nodes);
  const indexOf = new Map(shown.map(({ task }, index) => [task, index]));
  const all = shown.flatMap(({ spec }, to) =>
    spec.dependencies.flatMap((id) => (indexOf.has(id) ? [[indexOf.get(id), to] as [number, number]] : [])),
  );
  const edges = all.slice(0, MOST.edges);
  const key = JSON.stringify([shown.length, edges]);
  if (lastDrawing?.key !== key) lastDrawing = { key, drawing: draw(shown.length, edges) };
  const { places, ways, ...size } = lastDrawing.drawing;
  return {
    ...(shown.length > 0 ? size : { width: 0, height: 0 }),
    node: NODE,
    isPart: shown.length < linked.length || edges.length < all.length,
    nodes: shown.map((task, index) => ({ ...taskRow(facts, task), ...assertDefined(places[index]) })),
    edges: edges.map(([from, to], index) => ({ from, to, via: ways[index] ?? [] })),
  };
});

export const complianceView = view(
  "What waits for a verdict, what is flagged or unproven, and how each check last went",
  ofList,
  (facts, query) => {
    const { queue, flagged, unverified, results } = complianceOf(facts.digest.tasks);
    const ofTasks = (tasks: TaskState[]) => page(tasks, query, textOfTask, (task) => taskRow(facts, task));
    const tally = (verdict: string) => results.filter(({ check }) => checkVerdict(check) === verdict).length;
    return {
      required: facts.plan?.checks.map(({ name }) => name) ?? [],
      tally: { passed: tally("passed"), failed: tally("failed"), warning: tally("warning") },
      queue: ofTasks(queue),
      unverified: ofTasks(unverified),
      flagged: page(
        flagged,
        query,
        ({ task, what }) => `${textOfTask(task)} ${what}`,
        ({ task, what }) => ({ ...taskRow(facts, task), what, approvedBy: task.landing?.approval?.by ?? null }),
      ),
      checks: page(
        results,
        query,
        ({ task, check }) => `${textOfTask(task)} ${check.name} ${checkVerdict(check)}`,
        ({ task, check }) => ({ plan: task.plan, id: task.task, ...checkRow(check) }),
      ),
    };
  },
);

export const workersView = view("Who is at work on what, and then who has been", ofList, (facts, query) => ({
  busy: slotsInUse(facts.state, facts.digest),
  machines: machineRows(facts),
  ...page(workedOn(facts.digest), query, textOfTask, (task) => ({
    ...taskRow(facts, task),
    agent: agentAndMachine(task),
    model: task.worker?.model ?? null,
    tokens: task.tokens,
    activeAtMs: task.execution ? facts.activeAtMs(task) : task.endedAtMs,
  })),
}));

export const eventsView = view("What has happened, the newest first", ofList, ({ timeline }, query) =>
  page(
    timeline(),
    query,
    ({ text }) => text,
    (moment) => moment,
  ),
);

export const summaryView = view(
  "What has landed, the riskiest first, and what has failed and waits",
  ofList,
  (facts, query) => {
    const { landed = [], failed = [], waiting = [] } = facts.plan ? runSummaryOf(facts.state, facts.plan) : {};
    const textOf = ({ task }: { task: TaskState }) => textOfTask(task);
    const rowOf = ({ task }: { task: TaskState }) => taskRow(facts, task);
    const unread = toWalk(facts);
    return {
      unread: unread.length,
      first: unread[0]?.task ?? null,
      waiting: page(waiting, query, textOf, rowOf),
      failed: page(failed, query, textOf, rowOf),
      landed: page(landed, query, textOf, (entry) => ({
        ...rowOf(entry),
        risks: entry.risks,
        lines: entry.lines,
        kept: entry.kept,
      })),
    };
  },
);
