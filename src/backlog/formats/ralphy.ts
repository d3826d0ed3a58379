import { assertDefined } from "../../core/errors.ts";
import type { BacklogFormat, Entry, Item } from "../../ports/format.ts";
import { withFiles } from "../key-files.ts";
import { doneOrPending } from "../marks.ts";
import { anyHas, type Data, itemsOf, type Located, membersOf, taskListOf, topOf, under } from "../syntax/data.ts";
import { entryOf, flag, flagMark, nearMisses, prose, proseList, readTask, taskSchema, text } from "../syntax/fields.ts";
import { dataRewriter } from "../syntax/rewrite-data.ts";

const schema = taskSchema({
  completed: flag,
  parallel_group: text,
  details: prose,
  acceptance: proseList,
  verify: proseList,
});

/** `tasks` is one list, or a table of named ones. */
function listsOf(data: Data): { name: string; tasks: Located[] }[] {
  const tasks = under(topOf(data), "tasks");
  const named = (tasks ? membersOf(tasks) : []).map(([name, list]) => ({
    name,
    tasks: itemsOf(under(list, "tasks") ?? list),
  }));
  return [{ name: "", tasks: taskListOf(data) }, ...named].filter((list) => list.tasks.length > 0);
}

/** ralphy's `tasks` with `title` and `completed`. They go in the list's order, and a `parallel_group` side by side. */
export const ralphy: BacklogFormat<Data> = {
  name: "ralphy",
  unit: "task",
  foreign: true,
  shown: doneOrPending,

  recognises(data) {
    const tasks = listsOf(data).flatMap((list) => list.tasks);
    const untouched = data.syntax === "yaml" && anyHas(tasks, "title") && !anyHas(tasks, "id");
    return !anyHas(tasks, "status") && (untouched || anyHas(tasks, "completed", "parallel_group"));
  },

  outline(data) {
    const lists = listsOf(data);
    const items: Item[] = [];
    for (const { name, tasks } of lists) {
      const offset = tasks[0]?.node?.offset ?? 0;
      const group: Entry = { id: "", title: name, description: name, offset, status: "pending", mark: null };
      const first = items.length;
      const read = tasks.map((at, index) => ({ at, task: readTask(data, schema, at, first + index) }));
      const stages = stagesOf(read.map(({ task }) => task.parallel_group));
      for (const [index, { at, task }] of read.entries()) {
        const entry = entryOf(data, at, first + index, task, task.details);
        items.push(
          Object.assign(entry, {
            id: entry.id || (/^(\d+(?:\.\d+)+):\s/.exec(entry.title)?.[1] ?? ""),
            status: task.completed,
            mark: flagMark(data, at, "completed"),
            criteria: [...task.acceptance_criteria, ...task.acceptance],
            testSteps: task.verify,
            parents: name ? [group] : [],
            stage: first + (stages[index] ?? index),
          }),
        );
      }
    }
    return {
      items,
      order: "Tasks go in the list's order, and those of one parallel_group side by side.",
      doubts: nearMisses(
        data,
        lists.flatMap(({ tasks }) => tasks),
        schema,
      ),
      withTask({ text: written }) {
        const [title, ...rest] = written.split("\n");
        const task = { title, completed: false, ...(rest.length > 0 && { description: rest.join("\n").trim() }) };
        return data.withItemAfter(assertDefined(lists.at(-1)?.tasks.at(-1)?.node), task);
      },
      rewriter: () =>
        dataRewriter(
          data,
          lists.flatMap(({ tasks }) => tasks),
          {
            inOrder: true,
            keysOf: (part, { at }) => ({
              ...(under(at, "id") && { id: part.id }),
              ...{ title: part.title, completed: false, description: withFiles(part) },
              ...{ acceptance: part.criteria, verify: part.testSteps },
              ...(part.after.length > 0 && { dependencies: part.after }),
            }),
          },
        ),
    };
  },
};

/** A task with no group keeps its place. The groups take the places where each first appears, lowest number first. */
function stagesOf(groups: string[]): number[] {
  const firsts = new Map<string, number>();
  for (const [index, group] of groups.entries()) if (group && !firsts.has(group)) firsts.set(group, index);
  const places = [...firsts.values()];
  const sorted = [...firsts.keys()].sort((a, b) => Number(a) - Number(b) || 0);
  const placeOf = new Map(sorted.map((group, rank) => [group, places[rank]]));
  return groups.map((group, index) => placeOf.get(group) ?? index);
}
