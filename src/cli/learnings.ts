import { resolve } from "node:path";
import { loadSettings } from "../config/settings.ts";
import { lessonId, lessonsOfFile } from "../core/lessons.ts";
import { disk } from "../system/disk.ts";
import { say, sayJson } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import { ask, requirePerson } from "./ask.ts";
import { here } from "./here.ts";

export function list({ json }: { json?: boolean }): void {
  const { root, state } = here();
  const file = loadSettings(root, {}).settings.learnings_file;
  const approved = lessonsOfFile(disk.read(resolve(root, file)) ?? "").map((text) => {
    const id = lessonId(text);
    return { id, status: "approved", task: state.lessons.get(id)?.task ?? null, text };
  });
  const proposed = [...state.lessons]
    .filter(([id, { settled }]) => !settled && !approved.some((other) => other.id === id))
    .map(([id, { task, text }]) => ({ id, status: "proposed", task, text }));
  const learnings = [...proposed, ...approved];
  if (json) sayJson({ file, learnings });
  else if (learnings.length === 0) say("No agent has proposed a lesson yet.");
  else
    say(
      table([
        ["ID", "STATUS", "FROM", "LESSON"],
        ...learnings.map(({ id, status, task, text }) => [id, status, task ?? "", text]),
      ]),
    );
  if (!json && proposed.length > 0) say("\nTo settle one: whilly learnings approve ID, or whilly learnings drop ID");
}

export async function settle(lessons: string[], approved: boolean): Promise<void> {
  requirePerson("A lesson");
  await ask(here(), { type: "lessons", lessons, approved });
}
