import * as z from "zod";
import { oneLine } from "../core/text.ts";
import type { Draft } from "../ports/format.ts";
import { words, wordsList } from "./answering.ts";

export const PARTS = { fewest: 2, most: 5 };

/** A task as a model writes it, in a split or a merge. */
export const draftShape = () =>
  z.object({
    title: words("One line, in the imperative").max(150),
    description: words("All that an agent needs, which has not seen the task that this comes from"),
    acceptance_criteria: z.array(words("Something that can be observed")).min(1),
    test_steps: wordsList("How to see that it works"),
    key_files: wordsList("The files that it will change"),
    after: z.array(z.int().min(1)).default([]).describe("The numbers, from 1, of the earlier parts that it builds on"),
  });

type WrittenDraft = z.output<ReturnType<typeof draftShape>>;

export const faultsInDrafts = (drafts: WrittenDraft[]): string[] =>
  drafts.flatMap(({ after, title }, index) => [
    ...after.filter((n) => n > index).map((n) => `part ${index + 1} comes after part ${n}, which is not above it`),
    ...(drafts.findIndex((other) => other.title === title) < index ? [`two parts have the title "${title}"`] : []),
  ]);

export const draftOf = (written: WrittenDraft): Draft => ({
  title: oneLine(written.title),
  description: written.description,
  criteria: written.acceptance_criteria,
  testSteps: written.test_steps,
  keyFiles: written.key_files.map(oneLine),
  after: [...new Set(written.after)].map((n) => n - 1),
});
