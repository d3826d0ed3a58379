import * as z from "zod";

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

/** The values of the last JSON object in the text that has any of these names, or what is wrong with it. */
export function answerIn(text: string, shape: Shape): { values: Record<string, unknown> } | { fault: string } {
  const names = Object.keys(shape);
  const objects = objectsIn(text);
  const answer = objects.findLast((object) => names.some((name) => name in object));
  const { data, error } = validatorOf(schemaOf(shape)).safeParse(answer ?? {});
  if (!error)
    return { values: Object.fromEntries(names.map((name) => [name, (data as Record<string, unknown>)[name]])) };
  if (!answer) return { fault: `it holds no JSON object with ${names.join(", ")}` };
  return {
    fault: error.issues
      .slice(0, 10)
      .map(({ path, message }) => `${path.join(".")}: ${message}`)
      .join("; "),
  };
}

const MAX_STARTS = 200;

/** The outermost JSON objects in some prose. */
function objectsIn(text: string): Record<string, unknown>[] {
  const found: Record<string, unknown>[] = [];
  const starts = /\{\s*"/g;
  for (let tried = 0, start = starts.exec(text); start && tried < MAX_STARTS; start = starts.exec(text), tried++) {
    let depth = 0;
    for (const token of text.slice(start.index).matchAll(/"(?:[^"\\\n]|\\.)*"|[{}]/g)) {
      depth += token[0] === "{" ? 1 : token[0] === "}" ? -1 : 0;
      if (depth > 0) continue;
      try {
        found.push(JSON.parse(text.slice(start.index, start.index + token.index + 1)));
        starts.lastIndex = start.index + token.index;
      } catch {
        // Braces in prose. An object may still start inside them.
      }
      break;
    }
  }
  return found;
}
