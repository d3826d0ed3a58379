import { type Line, labelled, sized, span } from "../../terminal/spans.ts";
import { newViewport, type Page } from "../model.ts";

/** The keys under one heading: how each is shown, and what it does. */
export type KeySheet = { group: string; keys: { label: string; does: string }[] }[];

const KEY_COLUMNS = 11;
const MIN_COLUMN = 56;

/** The key sheet, in as many columns as fit. */
export const helpPage = (sheet: KeySheet): Page => ({
  key: "?",
  title: "Keys",
  viewport: newViewport(),
  lines(_, columns) {
    const across = Math.max(1, Math.min(3, Math.floor(columns / MIN_COLUMN)));
    const width = Math.floor(columns / across);
    const groups = sheet.map(({ group, keys }): Line[] => [
      [span(group, "quiet")],
      ...keys.flatMap(({ label, does }) => labelled(label, KEY_COLUMNS, does, width - (across > 1 ? 2 : 0))),
      [],
    ]);
    const perStack = Math.ceil(groups.length / across);
    const stacks = Array.from({ length: across }, (_, index) =>
      groups.slice(index * perStack, (index + 1) * perStack).flat(),
    );
    const height = Math.max(...stacks.map((stack) => stack.length)) - 1;
    return Array.from({ length: height }, (_, row) => stacks.flatMap((stack) => sized(stack[row] ?? [], width)));
  },
});
