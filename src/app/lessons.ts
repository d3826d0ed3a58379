import { resolve } from "node:path";
import { loadSettings } from "../config/settings.ts";
import { lessonId, lessonsOfFile } from "../core/lessons.ts";
import { disk } from "../system/disk.ts";
import type { Client } from "./client.ts";
import { open } from "./client.ts";
import { command, post } from "./command.ts";

export function lessons(client: Client) {
  const { root, state } = open(client);
  const file = loadSettings(root, {}).settings.learnings_file;
  const approved = lessonsOfFile(disk.read(resolve(root, file)) ?? "").map((text) => {
    const id = lessonId(text);
    return { id, status: "approved", task: state.lessons.get(id)?.task ?? null, text };
  });
  const proposed = [...state.lessons]
    .filter(([id, { settled }]) => !settled && !approved.some((other) => other.id === id))
    .map(([id, { task, text }]) => ({ id, status: "proposed", task, text }));
  return { file, learnings: [...proposed, ...approved] };
}

export const settleLessons = command({ decision: "A lesson" }, (at, input: { lessons: string[]; approved: boolean }) =>
  post(at, { type: "lessons", ...input }),
);
