import { dirname } from "node:path";
import * as z from "zod";
import { orIfBadInput } from "../../core/errors.ts";
import type { Status } from "../../core/task.ts";
import { listed } from "../../core/text.ts";
import type { BacklogFormat, Entry, Neighbours, Outline } from "../../ports/format.ts";
import { parseYaml, yamlValue } from "../../system/yaml.ts";
import { leavesOf } from "../family.ts";
import { doneOrPending } from "../marks.ts";
import { rankOf } from "../priority.ts";
import { statusNamed } from "../status-words.ts";
import { topOf } from "../syntax/data.ts";
import { entryOf, readTask, taskSchema, text, texts, wordMark } from "../syntax/fields.ts";
import { frontMatterOf } from "../syntax/front-matter.ts";
import type { Markdown } from "../syntax/markdown.ts";

const schema = taskSchema({
  status: text,
  priority: text,
  parent_task_id: text,
  parent: text,
  ordinal: z.coerce.number().catch(Infinity),
});
const config = z.object({ statuses: texts.catch([]), default_status: text.catch("") });

const USUAL = ["To Do", "In Progress", "Done"];

/** A task's file, and where its text starts in that of all the files together. */
export interface Card {
  document: Markdown;
  offset: number;
}

export const isCard = ({ frontMatter }: Markdown): boolean =>
  ["id", "title", "status"].every((key) => new RegExp(`^${key}:`, "im").test(frontMatter?.text ?? ""));

/** Backlog.md's `backlog/tasks`: a file for each task, whose boxes are its criteria. */
export const backlogMd: BacklogFormat<Card[]> = {
  name: "backlog.md",
  unit: "task",
  foreign: true,
  shown: doneOrPending,
  recognises: (cards) => cards.length > 0,

  outline(cards, { neighbours }) {
    const home = dirname(dirname(cards[0]?.document.file ?? ""));
    const words = wordsIn(neighbours, home);
    const read = cards
      .map((card) => readCard(card, words))
      .sort((a, b) => a.ordinal - b.ordinal || a.entry.id.localeCompare(b.entry.id, "en", { numeric: true }));
    // Ids are written in either letter case, and at times without their prefix.
    const keyOf = (id: string) =>
      id
        .toLowerCase()
        .replace(/^[a-z]+-/, "")
        .replace(/(?<!\d)0+(?=\d)/g, "");
    const byKey = new Map(read.map(({ entry }) => [keyOf(entry.id), entry]));
    const finished = new Set(neighbours.list(`${home}/completed`).map((name) => keyOf(name.split(" ", 1)[0] ?? "")));
    const parents = new Map(read.map(({ entry, parent }) => [entry, parent ? byKey.get(keyOf(parent)) : undefined]));
    for (const { entry } of read)
      entry.after = entry.after?.flatMap((id) => byKey.get(keyOf(id))?.id ?? (finished.has(keyOf(id)) ? [] : id));
    const unknown = read.flatMap(({ entry, isUnknown }) => (isUnknown ? entry.id : []));
    return {
      items: leavesOf(parents),
      shown: (status) => (status === "in_progress" && words.has(status) ? status : doneOrPending(status)),
      doubts:
        unknown.length > 0
          ? [`A task whose status whilly does not know is held as blocked: ${listed(unknown, 5)}.`]
          : [],
    } satisfies Outline;
  },
};

/** One such file, named by itself. */
export const backlogMdTask: BacklogFormat<Markdown> = {
  ...backlogMd,
  // A whole plan may have such front matter too.
  recognises: (document) =>
    isCard(document) &&
    (/(^|\/)(tasks|drafts)\/[^/]*$/.test(document.file) ||
      /^(dependencies|assignee|created_date):/m.test(document.frontMatter?.text ?? "")),
  unclear: undefined,
  outline: (document, options) => backlogMd.outline([{ document, offset: 0 }], options),
};

/** The project's own statuses. The first is where a task starts, and the last is where it ends. */
function wordsIn(neighbours: Neighbours, home: string): Map<Status, string> {
  const texts = [`${home}/config.yml`, `${home}/config.yaml`, `${dirname(home)}/backlog.config.yml`].map((path) =>
    neighbours.read(path),
  );
  const value = orIfBadInput(() => yamlValue(parseYaml(texts.find(Boolean) ?? "", ""), ""), null);
  const { statuses = [], default_status = "" } = config.safeParse(value).data ?? {};
  const all = statuses.length > 1 ? statuses : USUAL;
  const named = (status: Status) => all.find((word) => statusNamed(word) === status);
  const begun = named("in_progress");
  return new Map<Status, string>([
    ["pending", default_status || (named("pending") ?? all[0] ?? "")],
    ["done", named("done") ?? all.at(-1) ?? ""],
    ...(begun ? [["in_progress", begun] as const] : []),
  ]);
}

function readCard({ document, offset }: Card, words: Map<Status, string>) {
  const data = frontMatterOf(document);
  const at = topOf(data);
  const task = readTask(data, schema, at, 0);
  const own = [...words].find(([, word]) => word.toLowerCase() === task.status.toLowerCase())?.[0];
  const status = own ?? (task.status ? statusNamed(task.status) : "pending");
  // Its markers are for its own program, and a tick must not change the task's text.
  const body = document.text
    .slice(document.sections[0]?.bodyOffset)
    .replace(/\r\n?/g, "\n")
    .replace(/^<!-- [A-Z:_]+ -->\n?/gm, "")
    .replace(/^(\s*[-*] )\[[ xX]\] /gm, "$1");
  const mark = wordMark(data, at, (wanted) => words.get(wanted) ?? "");
  const entry: Entry = Object.assign(entryOf(data, at, 0, task, body.trim()), {
    ...{ offset, status: status ?? "blocked", priority: rankOf(task.priority) },
    mark: (wanted: Status) =>
      mark(wanted).map((edit) => ({ ...edit, start: edit.start + offset, end: edit.end + offset })),
  });
  return { entry, parent: task.parent_task_id || task.parent, ordinal: task.ordinal, isUnknown: !status };
}
