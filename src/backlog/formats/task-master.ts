import { assertDefined, UserError } from "../../core/errors.ts";
import { didYouMean } from "../../core/nearest.ts";
import type { Status } from "../../core/task.ts";
import { listed } from "../../core/text.ts";
import type { BacklogFormat, Entry, Item, Rewriter } from "../../ports/format.ts";
import { isTable } from "../../system/json.ts";
import { withFiles } from "../key-files.ts";
import { requireFewTasks } from "../limits.ts";
import { rankOf } from "../priority.ts";
import { anyHas, type Data, itemsOf, type Located, membersOf, taskListOf, topOf, under } from "../syntax/data.ts";
import {
  entryOf,
  nearMisses,
  prose,
  proseList,
  readTask,
  status,
  taskSchema,
  text,
  wordIn,
  wordMark,
} from "../syntax/fields.ts";
import { dataRewriter } from "../syntax/rewrite-data.ts";

const schema = taskSchema({ status, priority: text, details: prose, test_strategy: proseList });

const WORDS: Partial<Record<Status, string>> = {
  in_progress: "in-progress",
  skipped: "cancelled",
  human_loop: "review",
};

const tagsOf = (data: Data) =>
  new Map(
    membersOf(topOf(data))
      .map(([tag, list]) => [tag, itemsOf(under(list, "tasks"))] as const)
      .filter(([, tasks]) => tasks.length > 0),
  );

const subtasksOf = (task: Located): Located[] => itemsOf(under(task, "subtasks"));

/** Task Master's `tasks.json`, tagged or legacy. A subtask's id is `parent.own`. */
export const taskMaster: BacklogFormat<Data> = {
  name: "taskmaster",
  unit: "task",
  foreign: true,
  shown: (status) => {
    if (status === "merged") return "done";
    return status === "failed" ? "pending" : status;
  },

  recognises(data) {
    const tasks = taskListOf(data);
    if (tasks.length === 0) return tagsOf(data).size > 0;
    const numbered = tasks.filter((task) => typeof under(task, "id")?.value === "number");
    return (
      data.file.includes(".taskmaster/") ||
      anyHas(tasks, "test_strategy") ||
      (anyHas(numbered, "subtasks", "details") && anyHas(numbered, "status")) ||
      tasks.some((task) => isTable(subtasksOf(task)[0]?.value))
    );
  },

  outline(data, choice) {
    const { tasks, doubts } = chooseList(data, choice.tag);
    requireFewTasks(
      tasks.reduce((sum, task) => sum + (subtasksOf(task).length || 1), 0),
      data.file,
    );
    const items = tasks.flatMap((at, index): Item[] => {
      const parent = read(data, at, index);
      const subtasks = subtasksOf(at);
      // Its subtasks stay open, but nobody wants them done yet.
      const deferred = wordIn(under(at, "status")?.value).includes("deferred");
      if (subtasks.length === 0) return [Object.assign(parent, { parents: [] })];
      return subtasksUnder(data, deferred ? { ...parent, status: "pending", optional: true } : parent, subtasks);
    });
    return {
      items,
      doubts: [...doubts, ...nearMisses(data, [...tasks, ...tasks.flatMap(subtasksOf)], schema)],
      withTask({ text: description, after }, taken) {
        const id = taken.reduce((most, other) => Math.max(most, Number.parseInt(other, 10) || 0), 0) + 1;
        const dependencies = after.map((other) => (/^\d+$/.test(other) ? Number(other) : other));
        const task = { id, title: description.split("\n", 1)[0], description, details: "", testStrategy: "" };
        return data.withItemAfter(assertDefined(tasks.at(-1)?.node), {
          ...task,
          priority: "medium",
          dependencies,
          status: "pending",
          subtasks: [],
        });
      },
      rewriter: () => rewriterOf(data, tasks),
    };
  },
};

/** Parts take the next free numbers beside the task or the subtask that they replace. */
function rewriterOf(data: Data, tasks: Located[]): Rewriter {
  const parentOf = (id: string) => id.slice(0, id.lastIndexOf(".") + 1);
  const reference = (id: string, from: Pick<Entry, "id">) => {
    const short = parentOf(id) === parentOf(from.id) ? id.slice(parentOf(id).length) : id;
    return /^\d+$/.test(short) ? Number(short) : short;
  };
  return dataRewriter(data, [...tasks, ...tasks.flatMap(subtasksOf)], {
    reference,
    idsFor({ id }, count, taken) {
      const numbers = taken.map((other) => (parentOf(other) === parentOf(id) && Number(reference(other, { id }))) || 0);
      const highest = numbers.reduce((most, number) => Math.max(most, number), 0);
      return Array.from({ length: count }, (_, index) => `${parentOf(id)}${highest + index + 1}`);
    },
    keysOf: (part) => ({
      ...{ id: reference(part.id, part), title: part.title, description: withFiles(part), details: "" },
      testStrategy: [...part.criteria, ...part.testSteps].join("\n"),
      ...{ dependencies: part.after.map((id) => reference(id, part)), status: "pending" },
      ...(parentOf(part.id) === "" && { subtasks: [] }),
    }),
  });
}

function chooseList(data: Data, wanted: string | undefined): { tasks: Located[]; doubts: string[] } {
  const legacy = taskListOf(data);
  if (legacy.length > 0) return { tasks: legacy, doubts: [] };
  const tags = tagsOf(data);
  const names = [...tags.keys()];
  const tag = wanted ?? (names.length === 1 ? assertDefined(names[0]) : "master");
  const tasks = tags.get(tag);
  if (!tasks) {
    const fix = `Choose one with --tag: ${listed(names)}.${didYouMean(tag, names)}`;
    throw new UserError(`${data.file}: the tag "${tag}" has no tasks. ${fix}`);
  }
  const others = names.filter((name) => name !== tag);
  return { tasks, doubts: others.length > 0 ? [`This is the tag ${tag}. For ${listed(others)}, use --tag.`] : [] };
}

function read(data: Data, at: Located, index: number): Entry {
  const task = readTask(data, schema, at, index);
  return Object.assign(entryOf(data, at, index, task, task.details), {
    status: task.status,
    mark: wordMark(data, at, (word) => WORDS[word] ?? word),
    criteria: [...task.acceptance_criteria, ...task.test_strategy],
    ...(task.priority && { priority: rankOf(task.priority) }),
  });
}

function subtasksUnder(data: Data, parent: Entry, subtasks: Located[]): Item[] {
  const inFull = (id: string) => (id.startsWith(`${parent.id}.`) ? id : `${parent.id}.${id}`);
  const entries = subtasks.map((at, index) => read(data, at, index));
  const ids = entries.map(({ id }, index) => inFull(id || `${index + 1}`));
  const indexOf = new Map(ids.map((id, index) => [id, index]));
  return entries.map((entry, index) => {
    // A plain number means a sibling, unless that one comes later and the parent names a task by the same number.
    const meant = (id: string) => {
      const sibling = indexOf.get(inFull(id));
      return sibling === undefined || (sibling >= index && parent.after?.includes(id)) ? id : inFull(id);
    };
    const stated = anyHas(subtasks.slice(index, index + 1), "dependencies");
    const after = stated ? (entry.after ?? []).map(meant) : ids.slice(Math.max(0, index - 1), index);
    const id = assertDefined(ids[index]);
    return Object.assign(entry, {
      id,
      after: after.filter((other) => other !== id && other !== parent.id),
      parents: [parent],
    });
  });
}
