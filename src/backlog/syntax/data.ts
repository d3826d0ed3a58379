import { getNodeValue, type Node } from "jsonc-parser";
import { orIfBadInput } from "../../core/errors.ts";
import { normalKey } from "../../core/text.ts";
import type { Edit } from "../../ports/format.ts";
import { isTable, parseJson, withItemAfter } from "../../system/json.ts";
import { requireFewTasks } from "../limits.ts";

/** JSON or YAML. `value` is what it says, and `tree` is where it says it. */
export interface Data {
  text: string;
  file: string;
  syntax: "json" | "yaml";
  value: unknown;
  tree: Node;
  /** A word as this syntax writes it. */
  quote(word: string): string;
  /** Where a new key of this object goes, and what stands around its value. */
  newKey(object: Node, key: string): { at: number; before: string; after: string };
  withItemAfter(last: Node, value: unknown): string;
  /** Puts these values, or none, in the place of a list's item. */
  replacing(item: Node, values: unknown[]): Edit;
}

/** As numbers, the ids `1.10` and `007` would turn into `1.1` and `7`. */
export const LOSSY_NUMBER = /^0\d+$|^\d+\.\d+0$/;

export function parseJsonData(text: string, file: string): Data {
  const { tree, value } = parseJson(text, file);
  return {
    text,
    file,
    syntax: "json",
    tree,
    value: /\d\.\d+0\b/.test(text) ? getNodeValue(withNumbersAsWritten(tree, text)) : value,
    quote: (word) => `"${word}"`,
    newKey: (object, key) => keyInBraces(text, object, `"${key}"`),
    withItemAfter: (last, item) => withItemAfter(text, last, item),
    replacing: (item, values) => replacingInBrackets(text, item, values),
  };
}

/** One JSON object on each line, as a list. */
export function parseJsonLines(text: string, file: string): Data {
  const moved = (node: Node, by: number): Node => ({
    ...node,
    offset: node.offset + by,
    ...(node.children && { children: node.children.map((child) => moved(child, by)) }),
  });
  const lines = [...text.matchAll(/\S[^\r\n]*/g)];
  requireFewTasks(lines.length, file);
  const parsed = lines.map(({ 0: line, index }) => {
    // Only for the place in the message is it parsed where it stands.
    const { tree, value } =
      orIfBadInput(() => parseJson(line, file), null) ??
      parseJson(text.slice(0, index).replace(/[^\r\n]/g, " ") + line, file);
    return { value, node: moved(tree, index) };
  });
  const tree: Node = { type: "array", offset: 0, length: text.length, children: parsed.map(({ node }) => node) };
  return {
    ...parseJsonData("[]", file),
    text,
    tree,
    value: parsed.map(({ value }) => value),
    newKey: (object, key) => keyInBraces(text, object, `"${key}"`),
  };
}

/** The values are laid out as the item was. */
export function replacingInBrackets(text: string, item: Node, values: unknown[]): Edit {
  const endOf = ({ offset, length }: Node) => offset + length;
  const start = item.offset;
  const end = endOf(item);
  if (values.length > 0) {
    const added = values.map((value) => withItemAfter(text.slice(0, end), item, value).slice(end));
    return { start, end, text: added.join("").replace(/^,\s*/, "") };
  }
  const siblings = item.parent?.children ?? [];
  const above = siblings.findLast((it) => it.offset < start);
  const below = siblings.find((it) => it.offset > start);
  return below ? { start, end: below.offset, text: "" } : { start: above ? endOf(above) : start, end, text: "" };
}

function withNumbersAsWritten(node: Node, text: string): Node {
  const written = node.type === "number" ? text.slice(node.offset, node.offset + node.length) : "";
  if (LOSSY_NUMBER.test(written)) return { ...node, type: "string", value: written };
  return node.children ? { ...node, children: node.children.map((child) => withNumbersAsWritten(child, text)) } : node;
}

/** After the last key, and spaced as that one is. */
export function keyInBraces(text: string, object: Node, key: string): ReturnType<Data["newKey"]> {
  const last = object.children?.at(-1) ?? object;
  const gap =
    /\r?\n[ \t]*$|[ \t]*$/.exec(text.slice(Math.max(object.offset, last.offset - 200), last.offset))?.[0] ?? "";
  return { at: last.offset + last.length, before: `,${gap}${key}:${gap && " "}`, after: "" };
}

/** Of two keys with one name the last counts, as it does when the value is read. */
export function field(object: Node | undefined, key: string | undefined): Node | undefined {
  if (object?.type !== "object") return undefined;
  return object.children?.findLast((property) => normalKey(property.children?.[0]?.value) === key)?.children?.[1];
}

/** A value with its place. */
export interface Located {
  value: unknown;
  node: Node | undefined;
}

export const topOf = ({ value, tree }: Data): Located => ({ value, node: tree });

/** An object's values by their keys as they are written; nothing for any other value. */
export const membersOf = ({ value, node }: Located): [string, Located][] =>
  Object.entries(isTable(value) ? value : {}).map(([key, item]) => [
    key,
    { value: item, node: field(node, normalKey(key)) },
  ]);

/** The value under the first of these keys that is there, in any letter case. */
export function under(located: Located, ...keys: string[]): Located | undefined {
  if (!isTable(located.value)) return undefined;
  const written = Object.keys(located.value);
  const [key] = keys.flatMap((wanted) => written.findLast((other) => normalKey(other) === wanted) ?? []);
  return key === undefined ? undefined : { value: located.value[key], node: field(located.node, normalKey(key)) };
}

/** A list's items; nothing for any other value. */
export const itemsOf = (list: Located | undefined): Located[] =>
  Array.isArray(list?.value) ? list.value.map((value, index) => ({ value, node: list.node?.children?.[index] })) : [];

/** The document's `tasks`, or the document itself if it is a bare list. */
export const taskListOf = (data: Data): Located[] =>
  itemsOf(Array.isArray(data.value) ? topOf(data) : under(topOf(data), "tasks"));

/** Whether any of these objects has any of these keys. */
export const anyHas = (objects: Located[], ...keys: string[]): boolean =>
  objects.some(({ value }) => isTable(value) && Object.keys(value).some((key) => keys.includes(normalKey(key))));
