import { assertDefined } from "../../core/errors.ts";
import type { BacklogFormat, Entry, Item } from "../../ports/format.ts";
import { doneOrPending } from "../marks.ts";
import {
  contextOf,
  doubtsOn,
  entryOf,
  groupOf,
  isNumbered,
  numberedBoxes,
  remarksOnStrays,
  takeCriteria,
  withBoxAfter,
} from "../syntax/boxes.ts";
import type { Box, Markdown } from "../syntax/markdown.ts";
import { boxRewriter } from "../syntax/rewrite-boxes.ts";

/** `2.`, `2.1` or `2.1a`. A bare `5` is more likely a count. */
const NUMBER =
  /^(?:\\?\*\s)?[*_~]{0,2}(\d{1,4}(?:\.\d{1,4})+[a-z]?|\d{1,4}[a-z]?(?=\\?[.)]))\\?[.):]?[*_]{0,2}(\\?\*)?\s+/;

/** `- [ ] 2. Parent` and `- [ ] 2.1 Child`, in the file's order. The numbers say what is whose, not the indentation. */
export const kiro: BacklogFormat<Markdown> = {
  name: "kiro",
  unit: "group",
  foreign: true,
  recognises: (document) => isNumbered(document, NUMBER),
  shown: (status) => (status === "in_progress" ? status : doneOrPending(status)),

  outline(document) {
    const entries = new Map<Box, Item>();
    const parents = new Set<Entry>();
    let line: { number: string; entry: Entry }[] = [];
    for (const box of numberedBoxes(document, NUMBER)) {
      const [lead = "", number = "", star] = NUMBER.exec(box.text) ?? [];
      // A numbered list of criteria under a task.
      if (box.above && entries.has(box.above) && !number.includes(".")) continue;
      const own = entryOf(document, box, box.text.slice(lead.length), { in_progress: "-" });
      if (number) line = line.filter((other) => number.startsWith(`${other.number}.`));
      const above = number ? line.map(({ entry }) => entry) : [];
      const item = Object.assign(own, {
        id: own.id || number,
        description: [own.description, ...box.trailing].join("\n"),
        optional: Boolean(own.optional || star || /^\\?\*\s/.test(lead)),
        context: contextOf(box.section),
        parents: above.length > 0 ? above : headingAsParent(box, number),
        stage: entries.size,
      });
      for (const parent of above) parents.add(parent);
      entries.set(box, item);
      if (number) line.push({ number, entry: item });
    }
    const strays = remarksOnStrays(takeCriteria(document, entries));
    return {
      items: [...entries.values()].filter((entry) => !parents.has(entry)),
      order: "Tasks go one at a time, in the file's order.",
      doubts: doubtsOn(document, strays),
      withTask(task, taken) {
        const highest = taken.reduce((most, id) => Math.max(most, Number(/^\d{1,4}\b/.exec(id)?.[0] ?? 0)), 0);
        const boxes = [...entries.keys()];
        const last = assertDefined(boxes.findLast(({ above }) => !above) ?? boxes[0]);
        return withBoxAfter(document, last, `${highest + 1}. `, task);
      },
      rewriter: () => boxRewriter(document, entries, (id) => `${id}${id.includes(".") ? "" : "."} `),
    };
  },
};

/** `## 2. Storage` stands for the parent of `2.1` where no box does. */
function headingAsParent({ section }: Box, number: string): Entry[] {
  const [top, child] = number.split(".");
  if (!top || !child || /\d+/.exec(section.title)?.[0] !== top) return [];
  return [Object.assign(groupOf(section), { id: top })];
}
