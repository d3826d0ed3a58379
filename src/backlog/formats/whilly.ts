import type { BacklogFormat, Entry, Item } from "../../api/format.ts";
import { nextId } from "../../core/names.ts";
import { present } from "../../core/queries.ts";
import { type Data, taskListOf, topOf, under } from "../syntax/data.ts";
import { entryOf, proseList, rankOf, readTask, status, taskSchema, text, texts, wordMark } from "../syntax/fields.ts";

const schema = taskSchema({ status, priority: text, phase: text, test_steps: proseList, prd_requirement: texts });

/** Python Whilly's plan: `{"tasks": [...]}` or the bare list, in JSON or YAML. Its groups are its phases. */
export const whilly: BacklogFormat<Data> = {
  name: "whilly",
  unit: "task",
  foreign: false,
  recognises: (data) => taskListOf(data).length > 0,
  shown: (status) => status,

  outline(data) {
    const list = taskListOf(data);
    const phases = new Map<string, Entry>();
    const items = list.map((at, index): Item => {
      const task = readTask(data, schema, at, index);
      const entry = entryOf(data, at, index, task);
      const { phase } = task;
      const group = phases.get(phase) ?? {
        id: "",
        title: phase,
        description: phase,
        offset: entry.offset,
        status: "pending",
        mark: null,
      };
      phases.set(phase, group);
      return Object.assign(entry, {
        status: task.status,
        mark: wordMark(data, at, (word) => word),
        priority: rankOf(task.priority),
        phase,
        testSteps: task.test_steps,
        requirement: task.prd_requirement.join(", "),
        parents: phase ? [group] : [],
      });
    });
    const prd = under(topOf(data), "prd_file")?.value;
    return {
      items,
      specFiles: typeof prd === "string" ? [prd] : [],
      withTask({ text: description, after }, taken) {
        const task = {
          id: nextId(taken),
          description,
          status: "pending",
          ...(after.length > 0 && { dependencies: after }),
        };
        return data.withItemAfter(present(list.at(-1)?.node), task);
      },
    };
  },
};
