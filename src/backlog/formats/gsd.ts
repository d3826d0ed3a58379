import { dirname } from "node:path";
import * as z from "zod";
import { isClosed } from "../../core/task.ts";
import { listed } from "../../core/text.ts";
import type { BacklogFormat, Item, Neighbours } from "../../ports/format.ts";
import { doneOrPending } from "../marks.ts";
import { texts } from "../syntax/fields.ts";
import { frontMatterOf } from "../syntax/front-matter.ts";
import { type Markdown, parseMarkdown } from "../syntax/markdown.ts";
import { Structure } from "../syntax/sections.ts";
import { checklistOf } from "./checklist.ts";

/** `02-01-PLAN.md`, or `02-01:` in a roadmap that is not yet planned in files. */
const PLAN = /^[\W_]*(\d+(?:\.\d+)?[a-z]?-\d+[a-z]?)(?:-PLAN\.md|(?=[*`]*:))/i;
const PLACEHOLDER = /^(?:[\W\d]|-PLAN\.md)*(?:TBD|to be planned)\b/i;

const matter = z.object({
  wave: z.coerce.number().optional().catch(undefined),
  depends_on: texts.catch([]),
  files_modified: texts.catch([]),
  autonomous: z.boolean().catch(true),
});

/** `.planning/ROADMAP.md`. Each plan's box is a task, whose text is the plan's own file. */
export const gsd: BacklogFormat<Markdown> = {
  name: "gsd",
  unit: "task",
  foreign: true,
  shown: doneOrPending,
  recognises: ({ file, text, boxes }) =>
    boxes.some((box) => /^\S*\d-PLAN\.md/.test(box.text)) ||
    (/(^|\/)\.planning\/ROADMAP\.md$/.test(file) && /^\*\*Plans\W/m.test(text)),

  outline(document, { neighbours }) {
    const structure = Structure.of(document);
    const folder = dirname(document.file);
    const waves = new Map<Item, number>();
    const isInPhase = new Set(
      document.sections.flatMap((it) => (structure.labelOf(it)?.kind === "phase" ? structure.workIn(it) : [])),
    );
    const work = structure.work.filter((box) => isInPhase.has(box) || PLAN.test(box.text));
    const unplanned: string[] = [];
    const outline = checklistOf(document, work, (item, box) => {
      const id = PLAN.exec(box.text)?.[1];
      if (id) item.id ||= id;
      const isUnplanned = PLACEHOLDER.test(box.text) || structure.repeats.has(box);
      if (isUnplanned && !isClosed(item.status)) {
        item.status = "blocked";
        unplanned.push(item.parents[0]?.title ?? item.title);
      }
      const wave = id ? takePlan(item, id, `${folder}/phases`, neighbours) : undefined;
      if (wave !== undefined) waves.set(item, wave);
    });
    // Phases go in turn. So do the plans of one, but for those of one wave.
    const { items } = outline;
    for (const [index, item] of items.entries()) {
      const inWaves = items.every((other) => other.parents[0] !== item.parents[0] || waves.has(other));
      item.stage = (item.stage ?? 0) + (inWaves ? Math.min(waves.get(item) ?? 0, 999) / 1000 : index / items.length);
    }
    const held = unplanned.length > 0 ? [`What is not yet planned is held as blocked: ${listed(unplanned, 3)}.`] : [];
    return {
      items,
      order: "Phases go in turn, and the plans of one wave side by side.",
      doubts: [...(outline.doubts ?? []), ...held],
      specFiles: ["PROJECT.md", "REQUIREMENTS.md"].map((name) => `${folder}/${name}`),
    };
  },
};

/** Gives the item what its plan's file says, and returns its wave. A summary beside that file outranks an empty box. */
function takePlan(item: Item, id: string, phases: string, neighbours: Neighbours): number | undefined {
  const [phase] = id.split("-");
  const name = neighbours.list(phases).find((it) => it.startsWith(`${phase}-`) || it === phase);
  const stem = `${phases}/${name}/${id}`;
  if (neighbours.read(`${stem}-SUMMARY.md`) !== null) Object.assign(item, { status: "done", staysClosed: true });
  const text = neighbours.read(`${stem}-PLAN.md`);
  if (text === null) return item.status === "done" ? 0 : undefined;
  const plan = parseMarkdown(text, `${stem}-PLAN.md`);
  const { wave, depends_on, files_modified, autonomous } = matter.parse(frontMatterOf(plan).value);
  item.description += `\n\nThe plan, from ${plan.file}:\n\n${text.replace(/\r\n?/g, "\n").trim()}`;
  item.keyFiles = files_modified;
  item.after = [
    ...(item.after ?? []),
    ...depends_on.map((other) => PLAN.exec(`${other}:`)?.[1] ?? `${phase}-${other.padStart(2, "0")}`),
  ];
  // It has checkpoints for a person.
  if (!autonomous) item.review = true;
  return wave;
}

/** One of its plans, named by itself. */
export const gsdPlan: BacklogFormat<Markdown> = {
  ...gsd,
  name: "gsd-plan",
  recognises: ({ frontMatter }) =>
    ["phase", "plan"].every((key) => new RegExp(`^${key}:`, "m").test(frontMatter?.text ?? "")) &&
    /^(wave|type|depends_on):/m.test(frontMatter?.text ?? ""),

  outline({ file, text }, { neighbours }) {
    const id = PLAN.exec(file.slice(file.lastIndexOf("/") + 1))?.[1] ?? "plan";
    const title = /<objective>\s*(.+)/.exec(text)?.[1]?.trim() ?? id;
    const isDone = /-PLAN\.md$/.test(file) && neighbours.read(file.replace(/-PLAN\.md$/, "-SUMMARY.md")) !== null;
    const description = `${title}\n\n${text.replace(/\r\n?/g, "\n").trim()}`;
    return {
      items: [
        {
          id,
          title,
          description,
          offset: 0,
          status: isDone ? "done" : "pending",
          staysClosed: isDone,
          mark: null,
          parents: [],
        },
      ],
    };
  },
};
