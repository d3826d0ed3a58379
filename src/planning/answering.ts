import * as z from "zod";
import { answerFormat, valueIn } from "../core/answers.ts";
import type { Report } from "../core/task.ts";
import type { AnswerVerdict, Question } from "../ports/question.ts";
import type { TurnRequest } from "../ports/step.ts";

/** How often a wrong answer is asked for again. */
const MAX_CORRECTIONS = 2;
const MAX_FAULTS = 15;

/** `verdict` is null if the agent gave up, or was stopped. */
export interface Answered<T> {
  first: Report;
  last: Report;
  verdict: AnswerVerdict<T> | null;
  tries: number;
}

/** Takes turns until an answer can be used. A wrong one goes back with its faults, at no cost in attempts. */
export async function untilUsable<T>(
  opening: TurnRequest,
  take: (request: TurnRequest, fault: string | null) => Promise<Report>,
  { read, format }: Pick<Question<T>, "read" | "format">,
): Promise<Answered<T>> {
  const first = await take(opening, null);
  for (let [last, tries] = [first, 1]; ; tries++) {
    const verdict = last.status === "complete" || last.status === "partial" ? read(last.message) : null;
    if (!verdict || "value" in verdict || tries > MAX_CORRECTIONS) return { first, last, verdict, tries };
    const fault = `Your answer cannot be used: ${verdict.fault.replace(/\.$/, "")}.`;
    const request = {
      ...opening,
      ...{ part: tries, fresh: false, charged: false, aside: true },
      feedback: `${fault} You said:\n\n${last.message}`,
      followUp: `${fault} Change nothing more, and give the whole answer again.\n\n${format}`,
    };
    last = await take(request, verdict.fault);
  }
}

/** An answer in JSON. `faultsOf` finds what a schema cannot. */
export function inJson<T>(
  schema: z.ZodType<T> & { shape: object },
  faultsOf: (value: T) => (string | false | null | undefined)[] = () => [],
): Pick<Question<T>, "read" | "format"> {
  const { $schema: _, ...shown } = z.toJSONSchema(schema, { io: "input" });
  return {
    format: answerFormat(shown),
    read(message) {
      const verdict = valueIn(message, Object.keys(schema.shape), schema);
      const faults = "value" in verdict ? faultsOf(verdict.value).filter((fault) => !!fault) : [];
      return faults.length > 0 ? { fault: faults.slice(0, MAX_FAULTS).join("; ") } : verdict;
    },
  };
}

export const words = (about: string) => z.string().trim().min(1).describe(about);

export const wordsList = (about: string) => z.array(z.string().trim().min(1)).default([]).describe(about);

/** One of these, in any letter case. */
export const oneOf = <const Words extends [string, ...string[]]>(...choices: Words) =>
  z.preprocess((value) => (typeof value === "string" ? value.trim().toLowerCase() : value), z.enum(choices));

export const taskId = () => z.preprocess((value) => (typeof value === "number" ? String(value) : value), z.string());

export const unknownIds = (ids: string[], known: ReadonlySet<string>): string[] =>
  [...new Set(ids)].filter((id) => !known.has(id)).map((id) => `there is no task "${id}" in the list`);
