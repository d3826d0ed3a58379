import type { Node } from "jsonc-parser";
import { isMap, isNode, isScalar, isSeq, stringify, visit } from "yaml";
import { assertDefined } from "../../core/errors.ts";
import { withItemAfter } from "../../system/json.ts";
import { parseYaml, yamlValue } from "../../system/yaml.ts";
import { requireFewTasks } from "../limits.ts";
import { type Data, keyInBraces, LOSSY_NUMBER, replacingInBrackets } from "./data.ts";

export function parseYamlData(text: string, file: string): Data {
  // Parsing YAML is slow, so a list that is far too long is told by its dashes.
  const margin = /^( *)- /m.exec(text)?.[1];
  if (margin !== undefined) requireFewTasks(text.match(new RegExp(`^${margin}- `, "gm"))?.length ?? 0, file);
  const document = parseYaml(text, file);
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value === "number" && LOSSY_NUMBER.test(scalar.source ?? "")) scalar.value = scalar.source;
    },
  });
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const marginOf = (offset: number) => " ".repeat(offset - text.lastIndexOf("\n", offset - 1) - 1);
  const endOfLast = ({ offset, length }: Node) => {
    const written = text.slice(0, offset + length).trimEnd().length;
    return written + (/^[^\r\n]*/.exec(text.slice(written))?.[0].length ?? 0);
  };
  const linesIn = (list: Node, items: unknown[]) =>
    stringify(items, { lineWidth: 0, aliasDuplicateObjects: false })
      .trimEnd()
      .split("\n")
      .map((line) => marginOf(list.offset) + line);
  return {
    text,
    file,
    syntax: "yaml",
    value: yamlValue(document, file),
    tree: treeOf(document.contents),
    quote: (word) => word,
    newKey(object, key) {
      if (text[object.offset] === "{") return { ...keyInBraces(text, object, key), before: `, ${key}: ` };
      // Before a key, since only there is it sure that no folded text is still going on.
      const opensLine = ({ offset }: Node) =>
        /\S/.test(text[offset] ?? "") && text.startsWith(`\n${marginOf(offset)}`, offset - marginOf(offset).length - 1);
      const { offset } = object.children?.slice(1).find(opensLine) ?? object;
      return { at: offset, before: `${key}: `, after: lineEnd + marginOf(offset) };
    },
    withItemAfter(last, item) {
      const list = assertDefined(last.parent);
      if (text[list.offset] === "[") return withItemAfter(text, last, item);
      const end = endOfLast(last);
      return [text.slice(0, end), ...linesIn(list, [item])].join(lineEnd) + text.slice(end);
    },
    replacing(item, values) {
      const list = assertDefined(item.parent);
      if (text[list.offset] === "[") return replacingInBrackets(text, item, values);
      const start = text.lastIndexOf("\n", text.lastIndexOf("-", item.offset - 1)) + 1;
      const end = endOfLast(item);
      if (values.length > 0) return { start, end, text: linesIn(list, values).join(lineEnd) };
      return { start, end: Math.min(text.length, end + lineEnd.length), text: "" };
    },
  };
}

/** The places of a YAML node, in the shape that the JSON parser gives them. */
function treeOf(node: unknown): Node {
  const [offset = 0, end = 0] = (isNode(node) && node.range) || [];
  const place = { offset, length: end - offset };
  if (isSeq(node)) {
    const list = { ...place, type: "array" as const, children: [] as Node[] };
    list.children = node.items.map((item) => ({ ...treeOf(item), parent: list }));
    return list;
  }
  if (!isMap(node)) return { ...place, type: "string", value: isScalar(node) ? String(node.source ?? node.value) : "" };
  const children = node.items.map((pair): Node => {
    const key = treeOf(pair.key);
    const value = treeOf(pair.value ?? pair.key);
    return {
      type: "property",
      offset: key.offset,
      length: value.offset + value.length - key.offset,
      children: [key, value],
    };
  });
  return { ...place, type: "object", children };
}
