import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../core/errors.ts";
import { rings } from "../core/graph.ts";
import { shortHash } from "../core/names.ts";
import type { Edit } from "../ports/format.ts";
import type { Import, ImportedTask } from "../ports/tracker.ts";
import { disk } from "../system/disk.ts";
import { isTable, withItemAfter } from "../system/json.ts";
import { readTextFile, replaceTextFile } from "../system/text-file.ts";
import { BacklogText } from "./backlog-text.ts";
import { type Data, type Located, parseJsonData, taskListOf, topOf, under } from "./syntax/data.ts";
import { applied } from "./syntax/edits.ts";
import { status, texts } from "./syntax/fields.ts";

/** A person may have changed these since, and the tracker knows nothing of them. */
const KEPT = ["id", "phase", "category"];
const TRIES = 5;
/** A link under it is no ticket's address, and the ticket's own takes its place. */
const JIRA_GATEWAY = "https://api.atlassian.com/";

export interface Refresh {
  /** Whether a task that the tracker no longer lists is to be skipped. `source` is what the file was imported from. */
  withdraws?(task: { id: string; status: string }, source: unknown, shown: string): boolean;
  dryRun?: boolean;
}

export interface Imported {
  /** Each with the id that it has in the file. */
  tasks: { id: string; title: string; change: "added" | "refreshed" | "unchanged" | "reopened" | "skipped" }[];
  doubts: string[];
  /** How many of the file's tasks are pending or in progress. */
  open: number;
}

/**
 * Makes the plan file, or refreshes its tasks' text. Statuses, ids, and all else that it holds stay as they are. It is
 * written as a person's save would be, so a run that is going takes it up. With no tasks, no file is made.
 */
export function saveImport(path: string, shown: string, fetched: Import, refresh: Refresh = {}): Imported {
  for (let tried = 0; tried < TRIES; tried++) {
    const file = existsSync(path) ? readTextFile(path, shown) : null;
    const { text, ...changes } = merged(file?.text.trim() ? parseJsonData(file.text, shown) : null, fetched, refresh);
    if (text === null) return { ...changes, open: 0 };
    const { tasks } = new BacklogText(text, shown).backlog;
    const result = { ...changes, open: tasks.filter((it) => ["pending", "in_progress"].includes(it.status)).length };
    if (refresh.dryRun || text === file?.text) return result;
    if (!file) disk.write(path, text);
    if (!file || replaceTextFile(path, file, text)) return result;
  }
  throw new UserError(`${shown} keeps changing, so it was left as it is. Try again.`);
}

function merged(data: Data | null, { head, tasks: fetched }: Import, { withdraws }: Refresh) {
  const old = data ? taskListOf(data) : [];
  const list = data && (Array.isArray(data.value) ? topOf(data) : under(topOf(data), "tasks"));
  if (data && !Array.isArray(list?.value))
    throw new UserError(`${data.file} has no list of "tasks" to import into. Choose another file with --out.`);
  const byAddress = new Map(old.map((task) => [addressOf(task), task]));
  const byId = new Map(old.map((task) => [textAt(task, "id"), task]));
  const twinOf = ({ id, prd_requirement }: ImportedTask) => {
    const namesake = byId.get(id);
    const isUnplaced = namesake && (!addressOf(namesake) || addressOf(namesake).startsWith(JIRA_GATEWAY));
    return byAddress.get(prd_requirement.toLowerCase()) ?? (isUnplaced ? namesake : undefined);
  };
  const ids = new Map(
    fetched.map((task) => {
      const twin = twinOf(task);
      const fresh = byId.has(task.id) ? `${task.id}-${shortHash(task.prd_requirement, 4)}` : task.id;
      return [task.id, (twin && textAt(twin, "id")) || fresh];
    }),
  );
  const renamed = (id: string) => ids.get(id) ?? id;
  const twins = new Set(fetched.map(twinOf));
  const others = old.filter((task) => !twins.has(task));
  const listed = new Set(fetched.map(({ prd_requirement }) => prd_requirement.toLowerCase()));
  const { tasks, doubts } = withSoundDependencies(
    fetched.map((task) => ({ ...task, id: renamed(task.id), dependencies: task.dependencies.map(renamed) })),
    new Map(others.map((it) => [textAt(it, "id"), texts.safeParse(under(it, "dependencies")?.value).data ?? []])),
  );

  const edits: Edit[] = [];
  const added: object[] = [];
  const changes = tasks.map((task, index): Imported["tasks"][number] => {
    const twin = twinOf(fetched[index] as ImportedTask);
    const named = { id: task.id, title: titleOf(task.description) };
    if (!data || !twin) {
      added.push({ ...task, status: "pending" });
      return { ...named, change: "added" };
    }
    // Its parts say more than the issue does.
    if (under(twin, "split_from")) return { ...named, change: "unchanged" };
    const isBack = under(twin, "withdrawn")?.value === true && statusOf(twin) === "skipped";
    const text = Object.fromEntries(Object.entries(task).filter(([key]) => !KEPT.includes(key)));
    const own = settingIn(data, twin, { ...text, ...(isBack && { status: "pending", withdrawn: false }) });
    edits.push(...own);
    if (isBack) return { ...named, change: "reopened" };
    return { ...named, change: own.length > 0 ? "refreshed" : "unchanged" };
  });
  if (!data || !list?.node) {
    const text = added.length > 0 ? `${JSON.stringify({ ...head, tasks: added }, null, 2)}\n` : null;
    return { text, tasks: changes, doubts };
  }

  const source = under(topOf(data), "source")?.value;
  for (const task of others.filter((it) => addressOf(it) && !(under(it, "split_from") && listed.has(addressOf(it))))) {
    const id = textAt(task, "id");
    if (!withdraws?.({ id, status: statusOf(task) }, source, data.file)) continue;
    edits.push(...settingIn(data, task, { status: "skipped", withdrawn: true }));
    changes.push({ id, title: titleOf(textAt(task, "description")), change: "skipped" });
  }
  if (added.length > 0) edits.push(appending(data, list, added));
  // A new time of fetching is not worth a write, which a watch would otherwise make each minute.
  const timeless = (value: unknown) => (isTable(value) ? { ...value, fetched_at: null } : value);
  const news = Object.entries(head).filter(([key, value]) => {
    const was = under(topOf(data), key)?.value;
    if (was !== undefined && ["project", "created_at"].includes(key)) return false;
    return edits.length > 0 || !isDeepStrictEqual(timeless(was), timeless(value));
  });
  if (isTable(data.value)) edits.push(...settingIn(data, topOf(data), Object.fromEntries(news)));
  return { text: old.length + added.length > 0 ? applied(data.text, edits) : null, tasks: changes, doubts };
}

const textAt = (task: Located, key: string): string => String(under(task, key)?.value ?? "").trim();
const statusOf = (task: Located): string => status.safeParse(textAt(task, "status")).data ?? "";
const titleOf = (description: string): string => description.split("\n", 1)[0] ?? "";

/** Empty for a task that is not from a tracker. */
const addressOf = (task: Located): string =>
  ["github_url", "jira_url", "prd_requirement"]
    .map((key) => textAt(task, key).toLowerCase())
    .find((url) => /^https?:.*\/(issues|browse)\//.test(url)) ?? "";

/** No issue's text may make the plan unreadable. `others` are the plan's other tasks, with their dependencies. */
export function withSoundDependencies(
  given: ImportedTask[],
  others: Map<string, string[]> = new Map(),
): { tasks: ImportedTask[]; doubts: string[] } {
  const graph = new Map([...others, ...given.map(({ id, dependencies }) => [id, dependencies] as const)]);
  const circles = rings([...graph.keys()], (id) => graph.get(id)?.filter((other) => graph.has(other)) ?? []);
  const circleOf = new Map(circles.flatMap((circle) => circle.map((id) => [id, circle] as const)));
  const doubts: string[] = [];
  const tasks = given.map((task) => ({
    ...task,
    dependencies: [...new Set(task.dependencies)].filter((other) => {
      const isCircular = other === task.id || (circleOf.has(other) && circleOf.get(other) === circleOf.get(task.id));
      const why = graph.has(other) ? isCircular && "waits for it in turn" : "is not in the plan";
      if (why) doubts.push(`${task.id} depends on ${other}, which ${why}, so that is left out.`);
      return !why;
    }),
  }));
  return { tasks, doubts };
}

function settingIn(data: Data, object: Located, values: Record<string, unknown>): Edit[] {
  return Object.entries(values).flatMap(([key, value]) => {
    const was = under(object, key);
    if (isDeepStrictEqual(JSON.parse(JSON.stringify(was?.value ?? null)), value ?? null)) return [];
    const { at, before } = data.newKey(object.node ?? data.tree, key);
    const gap = /\r?\n[ \t]*/.exec(before)?.[0];
    const text = JSON.stringify(value, null, gap && 2).replaceAll("\n", gap ?? "");
    const { node } = was ?? {};
    return node
      ? { start: node.offset, end: node.offset + node.length, text }
      : { start: at, end: at, text: before + text };
  });
}

function appending({ text }: Data, { node }: Located, tasks: object[]): Edit {
  const last = node?.children?.at(-1);
  const at = last ? last.offset + last.length : (node?.offset ?? 0) + 1;
  if (!last) return { start: at, end: at, text: JSON.stringify(tasks, null, 2).slice(1, -1).replaceAll("\n", "\n  ") };
  // Only the last item and its indentation decide the layout, so a large file is not copied for each task.
  const from = Math.max(0, last.offset - 200);
  const model = text.slice(from, at);
  const moved = { ...last, offset: last.offset - from };
  return { start: at, end: at, text: tasks.map((it) => withItemAfter(model, moved, it).slice(model.length)).join("") };
}
