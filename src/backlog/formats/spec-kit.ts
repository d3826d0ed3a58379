import { assertDefined } from "../../core/errors.ts";
import { nextId } from "../../core/names.ts";
import type { BacklogFormat, Item } from "../../ports/format.ts";
import { doneOrPending } from "../marks.ts";
import { isTestWork } from "../red-green.ts";
import {
  contextOf,
  doubtsOn,
  entryOf,
  groupOf,
  headingsOf,
  isNumbered,
  numberedBoxes,
  phaseOf,
  remarksOnStrays,
  takeCriteria,
  withBoxAfter,
} from "../syntax/boxes.ts";
import type { Box, Markdown, Section } from "../syntax/markdown.ts";
import { boxRewriter } from "../syntax/rewrite-boxes.ts";

const ID =
  /^[*_`~[]{0,3}(T-?\d+(?:[.-]\d+)*(?:[a-z]{1,2}|[A-Z])?)(?![\p{L}\p{N}])[\]:.]?[*_`\]]{0,3}:?(?:\s+[-–—:](?=\s))?\s*/u;
const TAGS = /^(?:[*`]{0,2}\[(?:P|US[\w+, ]{1,20})\][*`]{0,2}\s*)+/;
const TEST_HEADING = /^\W*(?:phase [\d.]+\W+)?(?:\w+ )?tests?\b(?! (?:setup|infra))/i;
const PROMISE = /^\W*(?:independent test|checkpoint)[^:]{0,20}:\W*(.+)/i;

/** `- [ ] T001 [P] [US1] text` under `## Phase 1`. Items go in order, and a run of `[P]` ones side by side. */
export const specKit: BacklogFormat<Markdown> = {
  name: "spec-kit",
  unit: "group",
  foreign: true,
  recognises: (document) => isNumbered(document, ID),
  shown: doneOrPending,

  outline(document) {
    const boxes = numberedBoxes(document, ID);
    const ticks = (sign: string) => boxes.filter((box) => box.sign === sign).length;
    const done = ticks("X") > ticks("x") ? "X" : "x";
    const items = new Map<Box, Item>();
    const above = new Set<string>();
    let last: { box: Box; item: Item; parallel: boolean } | undefined;
    for (const box of boxes) {
      const item = itemOf(document, box, done);
      const parallel = /\[P\]/.test(box.text);
      const beside = parallel && last?.parallel && last.box.section === box.section;
      const opensPhase = last?.item.parents[0] !== item.parents[0];
      item.stage = (last?.item.stage ?? 0) + (beside ? 0 : 1);
      item.leadingTest =
        TEST_HEADING.test(box.section.title) ||
        (Boolean(opensPhase || last?.item.leadingTest) && isTestWork(item) && !/polish/i.test(box.section.title));
      // Only a step above it can be meant: anything else would contradict the file's order.
      const named = /\b(?:depends on|after|requires):? (T\d[^).;]*)/i.exec(item.description)?.[1]?.match(/T\d+[a-z]?/g);
      if (named) item.after = [...(item.after ?? []), ...named.filter((id) => above.has(id))];
      above.add(item.id);
      items.set(box, item);
      last = { box, item, parallel };
    }
    takePromises(items);
    return {
      items: [...items.values()],
      order: "Phases and their steps go in the file's order, and a run of [P] steps side by side.",
      doubts: doubtsOn(document, remarksOnStrays(takeCriteria(document, items))),
      withTask(task, taken) {
        const id = nextId(taken.filter((other) => ID.test(other)));
        return withBoxAfter(document, assertDefined(boxes.findLast(({ above }) => !above) ?? boxes[0]), `${id} `, task);
      },
      rewriter: () => boxRewriter(document, items, (id, { text }) => `${id} ${/\[US[^\]]*\] /.exec(text)?.[0] ?? ""}`),
    };
  },
};

function itemOf(document: Markdown, box: Box, done: string): Item {
  const [lead = "", id = ""] = ID.exec(box.text) ?? [];
  const entry = entryOf(document, box, box.text.slice(lead.length).replace(TAGS, ""), { done });
  const phase = phaseOf(box.section) ?? headingsOf(box.section).find(({ level }) => level > 1);
  const group = phase && groupOf(phase);
  return Object.assign(entry, { id: entry.id || id, context: contextOf(box.section), parents: group ? [group] : [] });
}

/** A phase's criteria are its "Independent test" and "Checkpoint" lines, which may stand in its subsections. */
function takePromises(items: Map<Box, Item>): void {
  const read = new Set<Section>();
  for (const [box, { parents }] of items) {
    for (const section of headingsOf(box.section)) {
      const [group] = parents;
      if (!group || section.offset < group.offset || read.has(section)) continue;
      read.add(section);
      group.criteria = [...(group.criteria ?? []), ...section.prose.flatMap((line) => PROMISE.exec(line)?.[1] ?? [])];
    }
  }
}
