import { assertDefined } from "../../core/errors.ts";
import { normalKey } from "../../core/text.ts";
import type { Edit, Entry, Item, NewItem, Rewriter } from "../../ports/format.ts";
import { type Data, type Located, under } from "./data.ts";
import { letteredIds } from "./edits.ts";

/** What a part says for itself, in any format's spelling. It inherits every other key. */
const OWN_KEYS = `id title description details status passes completed dependencies depends_on key_files
  acceptance_criteria acceptance test_steps test_strategy steps verify subtasks parallel_group`.split(/\s+/);

interface Spelling extends Partial<Pick<Rewriter, "idsFor" | "inOrder">> {
  /** A part's own keys. One that is undefined is not inherited either. */
  keysOf(part: NewItem, place: { old: Item; at: Located; index: number; count: number }): Record<string, unknown>;
  /** How this entry names another in its dependencies. */
  reference?(id: string, from: Entry): unknown;
}

/** For the JSON and YAML formats. `objects` are those of all the entries. */
export function dataRewriter(data: Data, objects: Located[], spelling: Spelling): Rewriter {
  const objectOf = ({ offset }: Entry) => assertDefined(objects.find(({ node }) => node?.offset === offset));
  const { keysOf, reference = (id) => id } = spelling;
  return {
    inOrder: spelling.inOrder ?? false,
    idsFor: spelling.idsFor ?? (({ id }, count, taken) => letteredIds(id, count, taken)),

    replace(old, parts) {
      const at = objectOf(old);
      const values = parts.map((part, index) => {
        const own = keysOf(part, { old, at, index, count: parts.length });
        const said = [...OWN_KEYS, ...Object.keys(own).map(normalKey)];
        const inherited = Object.entries(at.value as object).filter(([key]) => !said.includes(normalKey(key)));
        return JSON.parse(JSON.stringify({ ...own, ...Object.fromEntries(inherited) }));
      });
      return data.replacing(assertDefined(at.node), values);
    },

    rewire(entry, after) {
      const at = objectOf(entry);
      const written = ["dependencies", "depends_on"].flatMap((key) => under(at, key)?.node ?? []);
      const list = (ids: string[]) => `[${ids.map((id) => JSON.stringify(reference(id, entry))).join(", ")}]`;
      // With none written it waits by its place, which the new items keep.
      return written.map(({ offset, length }, index): Edit => {
        const start = data.text.slice(0, offset).trimEnd().length;
        const end = start + data.text.slice(start, offset + length).trimEnd().length;
        return { start, end, text: ` ${list(index === 0 ? after : [])}` };
      });
    },
  };
}
