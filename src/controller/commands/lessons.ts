import { resolve } from "node:path";
import * as z from "zod";
import { UserError } from "../../core/errors.ts";
import { lessonId, lessonsOfFile, withLesson, withoutLesson } from "../../core/lessons.ts";
import { count } from "../../core/text.ts";
import type { Uses } from "../context.ts";
import { handler } from "./handler.ts";

export const lessonsFile = ({ places, settings }: Uses<"places" | "settings">): string =>
  resolve(places.root, settings.learnings_file);

/** The file is written first: after a crash between the two, a lesson is only put to the person again. */
export const lessons = handler(
  { lessons: z.array(z.string()), approved: z.boolean() },
  (context, { lessons: ids, approved }) => {
    const { disk } = context.world;
    const before = disk.read(lessonsFile(context)) ?? "";
    const { lessons } = context.journal.state;
    const unknown = ids.find((id) => !lessons.has(id) && !lessonsOfFile(before).some((text) => lessonId(text) === id));
    if (unknown !== undefined) throw new UserError(`There is no lesson "${unknown}". See: whilly learnings`);
    const after = ids.reduce((file, id) => {
      const text = lessons.get(id)?.text;
      if (!approved) return withoutLesson(file, id);
      return text ? withLesson(file, text) : file;
    }, before);
    if (after !== before) disk.write(lessonsFile(context), after);
    context.job.record(...ids.map((lesson) => ({ type: "lesson_settled" as const, lesson, approved })));
    const how = count(ids.length, "lesson");
    return approved
      ? `Approved ${how}. Later prompts get them from ${context.settings.learnings_file}, which you can commit.`
      : `Dropped ${how}.`;
  },
);
