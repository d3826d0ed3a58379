import * as z from "zod";
import { messageOf } from "./errors.ts";

/** A JSON Schema. */
export type Schema = Record<string, unknown>;

/** Names with their schemas. One with a `default` may be left out. */
export type Shape = Record<string, Schema>;

export const schemaOf = (shape: Shape): Schema => ({
  type: "object",
  properties: shape,
  required: Object.keys(shape).filter((name) => !("default" in (shape[name] ?? {}))),
});

/** Throws if the schema is none. */
export const validatorOf = (schema: Schema): z.ZodType => z.fromJSONSchema(schema);

export const answerFormat = (schema: object): string =>
  `## Your answer\n\nThe message of your report must hold one JSON object, in a code block, that fits this JSON Schema:\n\n${JSON.stringify(schema)}`;

/** The last JSON object in the text that has any of these names, or what is wrong with it. */
export function valueIn<T>(text: string, names: string[], schema: z.ZodType<T>): { value: T } | { fault: string } {
  const { found, broken } = objectsIn(text);
  const answer = found.findLast((object) => names.some((name) => name in object));
  const { data, error } = schema.safeParse(answer ?? {});
  if (!error) return { value: data };
  // What is whole inside an object that is not may have one of the names too.
  if (broken && (!answer || found.indexOf(answer) >= broken.before)) return { fault: broken.fault };
  if (!answer) return { fault: `it holds no JSON object with ${names.join(", ")}` };
  const faults = error.issues.slice(0, 10).map(({ path, message }) => `${path.join(".")}: ${message}`);
  return { fault: faults.join("; ") };
}

/** The same, for names with JSON Schemas. */
export function answerIn(text: string, shape: Shape): { value: Record<string, unknown> } | { fault: string } {
  const names = Object.keys(shape);
  const verdict = valueIn(text, names, validatorOf(schemaOf(shape)) as z.ZodType<Record<string, unknown>>);
  return "fault" in verdict ? verdict : { value: Object.fromEntries(names.map((name) => [name, verdict.value[name]])) };
}

const MAX_STARTS = 200;

/** The outermost JSON objects in some prose, and the first that is `broken`, with how many came before it. */
function objectsIn(text: string) {
  const found: Record<string, unknown>[] = [];
  let broken: { fault: string; before: number } | undefined;
  const starts = /\{\s*"/g;
  for (let tried = 0, start = starts.exec(text); start && tried < MAX_STARTS; start = starts.exec(text), tried++) {
    let depth = 0;
    for (const token of text.slice(start.index).matchAll(/"(?:[^"\\\n]|\\.)*"|[{}]/g)) {
      if (token[0] === "{") depth++;
      if (token[0] === "}") depth--;
      if (depth > 0) continue;
      try {
        found.push(JSON.parse(text.slice(start.index, start.index + token.index + 1)));
        starts.lastIndex = start.index + token.index;
      } catch (error) {
        // It may be braces in prose, and an object may still start inside them.
        broken ??= { fault: `its JSON is not valid: ${messageOf(error)}`, before: found.length };
      }
      break;
    }
    if (depth > 0) broken ??= { fault: "its JSON is cut off. Write it more briefly", before: found.length };
  }
  return { found, broken };
}
