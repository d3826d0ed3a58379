import { isClosed, isLanded } from "../core/task.ts";
import type { Entry, Item } from "../ports/format.ts";

/** For a tracker whose entries each name their parent: those with no children, as items. */
export function leavesOf(parents: Map<Entry, Entry | undefined>): Item[] {
  const groups = new Set(parents.values());
  function lineOf(child: Entry): Entry[] {
    const line = new Set<Entry>();
    for (let it = parents.get(child); it && !line.has(it); it = parents.get(it)) line.add(it);
    // There, to close a parent closes none of its children.
    return [...line].reverse().filter(({ status }) => !isLanded(status) || isClosed(child.status));
  }
  return [...parents.keys()].flatMap((entry) =>
    groups.has(entry) ? [] : Object.assign(entry, { parents: lineOf(entry) }),
  );
}
