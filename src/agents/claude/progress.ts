import { oneLine, shorten } from "../../core/text.ts";
import { subjectOf } from "./shapes.ts";
import type { StreamLine } from "./stream.ts";

/** What a person watching a headless pane is shown of this line. */
export function progressOf(line: StreamLine): string[] {
  if (line.type === "system" && line.subtype === "api_retry")
    return [`Trying again after ${line.error ?? "an error"}.`];
  if (line.type !== "assistant") return [];
  const bySubagent = line.parent_tool_use_id !== undefined;
  return line.message.content.flatMap(({ type, text, name, input }) => {
    if (type === "tool_use")
      return `${bySubagent ? "  " : ""}> ${shorten(oneLine(`${name} ${subjectOf(input)}`), 200)}`;
    return text?.trim() && !bySubagent ? text.trim() : [];
  });
}
