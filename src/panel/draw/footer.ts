import { stringWidth } from "../../system/width.ts";
import {
  atMost,
  gap,
  indented,
  joined,
  type Line,
  onClick,
  paragraph,
  rule,
  span,
  widthOf,
} from "../../terminal/spans.ts";
import { BINDINGS, type Binding, labelOf } from "../keys.ts";
import type { Model, Prompt } from "../model.ts";

const MAX_MESSAGE_LINES = 6;

/** A question or the answer to the last key, and the keys that would do something now. */
export function footer(model: Model, columns: number): Line[] {
  const { prompt, message } = model;
  const inner = columns - 2;
  const said = message
    ? atMost(paragraph(message.text, inner, message.bad ? "bad" : "bold"), MAX_MESSAGE_LINES, inner)
    : [];
  return [rule([], [], columns), ...indented(prompt ? asking(prompt, inner) : [...said, ...hints(model, inner)])];
}

const hint = (key: string, word: string, pressed = key): Line =>
  onClick([span(key, "bold"), ...(/^:./.test(key) ? [] : [span(` ${word}`, "quiet")])], { key: pressed });

function asking(prompt: Prompt, columns: number): Line[] {
  if (prompt.type === "confirm") {
    const other = prompt.instead ? [hint(prompt.instead.key, prompt.instead.word)] : [];
    return [
      ...paragraph(prompt.text, columns, "urgent"),
      joined([hint("y", "yes"), hint("n", "no"), ...other], gap(2)),
    ];
  }
  const { before, at, after } = prompt.editor.parts;
  const shown = (characters: string[]) => characters.map((character) => (character === "\n" ? "↵" : character));
  const visible = shown(before.slice(-columns));
  while (visible.length > 0 && stringWidth(visible.join("")) > columns - 5) visible.shift();
  const field = [
    span("› ", "busy"),
    span(visible.join("")),
    span(shown([at ?? " "]).join(""), "badge"),
    span(shown(after.slice(0, columns)).join("")),
  ];
  const keys = joined([hint("Enter", prompt.verb, "enter"), hint("Esc", "cancel", "escape")], gap(2));
  return [...paragraph(prompt.text, columns, "bold"), field, keys];
}

/** As many as fit, in the table's order. Help and the way out always do. */
function hints(model: Model, columns: number): Line[] {
  const lineOf = (binding: Binding, word: string) => hint(labelOf(binding.keys[0] ?? ""), word, binding.keys[0]);
  const offered = BINDINGS.flatMap((binding) => {
    const word = !binding.whyNot?.(model) && binding.hint?.(model, columns);
    return word ? [{ line: lineOf(binding, word), always: binding.always }] : [];
  });
  const last = joined(
    offered.filter(({ always }) => always).map(({ line }) => line),
    gap(2),
  );
  const rest = offered.filter(({ always }) => !always).map(({ line }) => line);
  const take = (room: number): Line[] => {
    const taken: Line[] = [];
    while (rest[0] && widthOf(joined([...taken, rest[0]], gap(2))) <= room) taken.push(...rest.splice(0, 1));
    return taken;
  };
  const upper = columns < 110 ? [joined(take(columns), gap(2))] : [];
  return [...upper, joined([...take(columns - widthOf(last) - 2), last], gap(2))];
}
