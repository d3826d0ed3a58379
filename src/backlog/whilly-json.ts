import type { Node } from "jsonc-parser";
import * as z from "zod";
import type { BacklogFormat } from "../api/source.ts";
import type { ListedTask } from "../core/backlog-edits.ts";
import { UserError } from "../core/errors.ts";
import { graphFault } from "../core/graph.ts";
import { nextId } from "../core/names.ts";
import { present } from "../core/queries.ts";
import { STATUSES, type Status } from "../core/task.ts";
import { oneLine } from "../core/text.ts";
import { normalKey, parseJson, placeIn, withItemAfter, withNormalKeys } from "../system/json.ts";

const MAX_TASKS = 100_000;
const PRIORITIES = ["critical", "high", "medium", "low"];

const STATUS_SPELLINGS = new Map<string, Status>([
  ...STATUSES.map((status) => [status, status] as const),
  ["", "pending"],
  ["todo", "pending"],
  ["claimed", "in_progress"],
  ["complete", "done"],
  ["completed", "done"],
]);

const word = (error: string) => z.union([z.string(), z.number().transform(String)], { error }).pipe(z.string().trim());
const text = word("should be text");

/** A list of texts. One text alone is a list of one. */
const texts = z
  .preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(word("should hold only text")))
  .transform((items) => items.filter(Boolean))
  .default([]);

const status = word(`should be one of ${STATUSES.join(", ")}`).transform((spelt, context) => {
  const found = STATUS_SPELLINGS.get(normalKey(spelt));
  if (!found) context.addIssue({ code: "custom", message: `is "${spelt}", not one of ${STATUSES.join(", ")}` });
  return found ?? z.NEVER;
});

const taskSchema = z.preprocess(
  withNormalKeys,
  z
    .object(
      {
        id: word('is missing. Give each task one, such as "id": "T-1"').pipe(
          z.string().regex(/^\P{Cc}{1,200}$/u, { error: "should be one line of 1 to 200 characters" }),
        ),
        title: text.default(""),
        description: text.default(""),
        status: status.default("pending"),
        priority: text.default(""),
        phase: text.default(""),
        dependencies: texts,
        depends_on: texts,
        key_files: texts,
        acceptance_criteria: texts,
        test_steps: texts,
        prd_requirement: texts,
        agent: text.default(""),
        model: text.default(""),
        checks: texts,
      },
      { error: 'should be an object, such as {"id": "T-1", "description": "…"}' },
    )
    .refine((task) => task.description || task.title, {
      path: ["description"],
      error: "is missing. Say there what the agent should do",
    }),
);

/** Python Whilly's plan: `{"tasks": [...]}`, or the bare list. Only `id` and `description` are required. */
export const whillyJson: BacklogFormat = {
  name: "whilly",

  parse(source, file) {
    const { tree, value } = parseJson(source, file);
    const top = withNormalKeys(value) as { tasks?: unknown; prd_file?: unknown } | null;
    const entries = Array.isArray(value) ? value : top?.tasks;
    if (!Array.isArray(entries) || entries.length === 0) {
      const example = '{"tasks": [{"id": "T-1", "description": "What to do"}]}';
      throw new UserError(`${file}: no tasks were found. whilly looks for a "tasks" list, as in ${example}.`);
    }
    if (entries.length > MAX_TASKS) {
      throw new UserError(`${file}: ${entries.length} tasks are over the limit of ${MAX_TASKS}. Split the file.`);
    }
    const nodes = taskNodes(tree);
    const place = (node: Node | undefined) => placeIn(source, node?.offset ?? 0, file);

    const tasks = entries.map((entry, index) => {
      const { data, error } = taskSchema.safeParse(entry);
      if (data) return listedTask(data);
      const key = error.issues[0]?.path[0]?.toString();
      const name = idOf(nodes[index]);
      const subject = `task ${name ? `"${name}"` : index + 1}${key ? `: "${key}"` : ""}`;
      throw new UserError(
        `${place(field(nodes[index], key) ?? nodes[index])}: ${subject} ${error.issues[0]?.message}.`,
      );
    });
    const fault = graphFault(tasks.map((task) => task.spec));
    if (fault) throw new UserError(`${place(nodes[fault.index])}: ${fault.text}`);
    return { format: this.name, tasks, specFiles: typeof top?.prd_file === "string" ? [top.prd_file] : [] };
  },

  withStatuses(source, statuses) {
    const pieces: string[] = [];
    let copied = 0;
    for (const node of taskNodes(parseJson(source, "the backlog").tree)) {
      const wanted = statuses.get(idOf(node));
      if (!wanted) continue;
      const { start, end, text } = statusEdit(source, node, wanted);
      pieces.push(source.slice(copied, start), text);
      copied = end;
    }
    return pieces.join("") + source.slice(copied);
  },

  withTask(source, { text, after }, taken) {
    const id = nextId(taken);
    const task = { id, description: text, status: "pending", ...(after.length > 0 && { dependencies: after }) };
    return { text: withItemAfter(source, present(taskNodes(parseJson(source, "the backlog").tree).at(-1)), task), id };
  },
};

function listedTask(task: z.output<typeof taskSchema>): ListedTask {
  const { title, description } = task;
  const rank = PRIORITIES.indexOf(task.priority.toLowerCase() || "medium");
  const spec = {
    id: task.id,
    title: oneLine(title || (description.split(/[\r\n]/)[0] ?? "")),
    description: description.startsWith(title) ? description : `${title}\n\n${description}`.trim(),
    priority: rank < 0 ? PRIORITIES.length : rank,
    phase: task.phase,
    dependencies: [...new Set([...task.dependencies, ...task.depends_on])],
    keyFiles: task.key_files,
    criteria: task.acceptance_criteria,
    testSteps: task.test_steps,
    requirement: task.prd_requirement.join(", "),
    agent: task.agent || null,
    model: task.model || null,
    checks: task.checks,
  };
  return { spec, status: task.status };
}

function statusEdit(source: string, task: Node, status: Status): { start: number; end: number; text: string } {
  const old = field(task, "status");
  if (old) {
    const shouted = typeof old.value === "string" && /^[A-Z_]+$/.test(old.value);
    return { start: old.offset, end: old.offset + old.length, text: `"${shouted ? status.toUpperCase() : status}"` };
  }
  // A new key goes after the last one, spaced as that one is.
  const last = task.children?.at(-1) ?? task;
  const before = source.slice(task.offset, last.offset);
  const gap = /\r?\n[ \t]*$|[ \t]*$/.exec(before)?.[0] ?? "";
  const end = last.offset + last.length;
  return { start: end, end, text: `,${gap}"status":${gap && " "}"${status}"` };
}

const taskNodes = (tree: Node): Node[] => (tree.type === "array" ? tree : field(tree, "tasks"))?.children ?? [];

function idOf(task: Node | undefined): string {
  const value: unknown = field(task, "id")?.value;
  return typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
}

/** Of two keys with one name the last counts, as it does when the value is read. */
function field(object: Node | undefined, key: string | undefined): Node | undefined {
  if (object?.type !== "object") return undefined;
  return object.children?.findLast((property) => normalKey(property.children?.[0]?.value) === key)?.children?.[1];
}
