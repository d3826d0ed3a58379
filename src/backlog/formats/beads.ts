import * as z from "zod";
import { isClosed, isLanded, type Status } from "../../core/task.ts";
import { listed } from "../../core/text.ts";
import type { BacklogFormat, Entry } from "../../ports/format.ts";
import { leavesOf } from "../family.ts";
import { anyHas, type Data, taskListOf } from "../syntax/data.ts";
import { entryOf, prose, readTask, taskSchema, text, wordMark } from "../syntax/fields.ts";

const schema = taskSchema({
  ...{ status: text, priority: z.coerce.number().catch(2), issue_type: text, design: prose, notes: prose, _type: text },
  ...{ defer_until: text, ephemeral: z.boolean().catch(false), is_template: z.boolean().catch(false) },
  dependencies: z.array(z.object({ depends_on_id: text, type: text })).default([]),
});

const STATUSES: Record<string, Status> = {
  open: "pending",
  in_progress: "in_progress",
  closed: "done",
  deferred: "skipped",
};
/** The rest, such as `related` and `discovered-from`, set no order. */
const BLOCKING = ["", "blocks", "waits-for", "conditional-blocks"];
/** These are for agents that talk through beads, or for people. */
const NO_WORK = ["message", "agent", "role", "rig", "convoy", "gate", "event", "merge-request", "molecule", "decision"];

export const beadsWord = (status: Status): string => {
  if (isLanded(status)) return "closed";
  return status === "in_progress" ? status : "open";
};

/** `.beads/issues.jsonl`: one issue on each line, in no order. An issue with children is their group. */
export const beads: BacklogFormat<Data> = {
  name: "beads",
  unit: "task",
  foreign: true,
  recognises: (data) => anyHas(taskListOf(data), "issue_type"),
  shown: (status) => STATUSES[beadsWord(status)] ?? "pending",

  outline(data) {
    const all = taskListOf(data)
      .map((at, index) => ({ at, index, issue: readTask(data, schema, at, index) }))
      .filter(({ issue }) => ["", "issue"].includes(issue._type) && issue.status !== "tombstone");
    const isWork = ({ issue }: (typeof all)[number]) =>
      issue.status !== "pinned" && !issue.ephemeral && !issue.is_template && !NO_WORK.includes(issue.issue_type);
    const read = all.filter(isWork).map(({ at, index, issue }) => {
      const linked = (types: string[]) =>
        issue.dependencies.filter(({ type }) => types.includes(type)).map((it) => it.depends_on_id);
      const body = [issue.design && `Design: ${issue.design}`, issue.notes && `Notes: ${issue.notes}`];
      const status = STATUSES[issue.status || "open"] ?? "blocked";
      const entry: Entry = Object.assign(
        entryOf(data, at, index, { ...issue, dependencies: linked(BLOCKING) }, ...body),
        {
          status: status === "pending" && Date.parse(issue.defer_until) > Date.now() ? "skipped" : status,
          mark: wordMark(data, at, beadsWord),
          priority: issue.priority,
        },
      );
      return { entry, parent: linked(["parent-child"])[0], isEpic: issue.issue_type === "epic" };
    });

    const byId = new Map(read.map(({ entry }) => [entry.id, entry]));
    const items = leavesOf(new Map(read.map(({ entry, parent }) => [entry, parent ? byId.get(parent) : undefined])));
    const epics = new Set(read.flatMap(({ entry, isEpic }) => (isEpic ? entry : [])));
    const emptyEpics = items.filter((item) => epics.has(item) && !isClosed(item.status));
    for (const epic of emptyEpics) epic.optional = true;
    const others = all.filter((it) => !isWork(it) && it.issue.status !== "closed").map(({ issue }) => issue.id);
    return {
      items,
      doubts: [
        ...(others.length > 0
          ? [`What is pinned, or is a message, a template or the like, is no task: ${listed(others, 5)}.`]
          : []),
        ...(emptyEpics.length > 0 ? ["An epic with no children is optional, since it is yet to be broken down."] : []),
      ],
    };
  },
};
