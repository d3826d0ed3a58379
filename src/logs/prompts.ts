import { join } from "node:path";
import type { Event } from "../core/events.ts";
import { taskOf } from "../core/queries.ts";
import { plain } from "../core/text.ts";
import type { Projection } from "../ports/projection.ts";
import { disk, writePrivate } from "../system/disk.ts";
import type { Archive } from "./archive.ts";

/** `<id>_prompt.txt`: the latest prompt, which holds the task, the last failure and all that a person has said. */
export const prompts = (archive: Archive): Projection => ({
  name: "prompts",
  delivery: "at least once",
  hear(event, state) {
    const conversation = state.conversations.get(promptedIn(event) ?? "");
    const task = taskOf(state, event);
    if (!conversation || !task) return;
    const source = join(conversation.folder, "prompt.md");
    const claim = archive.claimer(state, task, event);
    // A prompt is written just after its turn opens, and may be deleted just after it closes.
    const early = event.type === "turn_opened" ? null : disk.read(source);
    return () => {
      const prompt = early ?? disk.read(source);
      if (prompt === null) return;
      const path = claim().prompt;
      const text = archive.redact(plain(prompt));
      if (disk.read(path) !== text) writePrivate(path, text);
    };
  },
});

function promptedIn(event: Event): string | null {
  if (event.type === "terminal_planned") return event.owner;
  return event.type === "turn_opened" || event.type === "turn_closed" ? event.conversation : null;
}
