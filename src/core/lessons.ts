import { shortHash } from "./names.ts";
import { oneLine, shorten } from "./text.ts";

const LESSON = /<lesson>(.{1,2000}?)<\/lesson>/gs;
const MAX_PER_REPORT = 3;
const MAX_CHARS = 300;

/** A lesson's id is its wording's, so one that is proposed again is known. */
export const lessonId = (text: string): string => shortHash(text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, ""));

/** The lessons that a report proposes, and the report without them. */
export function lessonsIn(message: string): { rest: string; lessons: { lesson: string; text: string }[] } {
  const texts = [...message.matchAll(LESSON)].map(([, text = ""]) => shorten(oneLine(text), MAX_CHARS));
  const lessons = texts.filter((text) => /[\p{L}\p{N}]/u.test(text)).slice(0, MAX_PER_REPORT);
  return {
    rest: message.replace(LESSON, "").trim(),
    lessons: lessons.map((text) => ({ lesson: lessonId(text), text })),
  };
}

const BULLET = /^[-*+][ \t]+(\S(?:.*[^ \t\r\n])?)[ \t]*(?:\r?\n|$)/gm;

/** The bullets of the lessons file. */
export const lessonsOfFile = (text: string): string[] => [...text.matchAll(BULLET)].map(([, lesson = ""]) => lesson);

export function withLesson(file: string, lesson: string): string {
  if (lessonsOfFile(file).some((known) => lessonId(known) === lessonId(lesson))) return file;
  const lineEnd = file.includes("\r\n") ? "\r\n" : "\n";
  const start = file.trim()
    ? file.replace(/(?<!\n)$/, lineEnd)
    : "# Learnings\n\nEach bullet here is in every agent's prompt.\n\n";
  return `${start}- ${lesson}${lineEnd}`;
}

export const withoutLesson = (file: string, id: string): string =>
  file.replace(BULLET, (line, lesson: string) => (lessonId(lesson) === id ? "" : line));
