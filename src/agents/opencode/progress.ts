import { oneLine, shorten } from "../../core/text.ts";
import type { Bridge } from "../../ports/adapter.ts";
import type { Part, ServerEvent } from "./events.ts";

const TELLING_INPUTS = ["command", "filePath", "pattern", "url", "query", "description", "name"];

/** Shows each tool as it starts, and each thing that the model says once it is whole. */
export function showProgress(bridge: Pick<Bridge, "show">): (event: ServerEvent) => void {
  const shown = new Set<string>();
  return ({ type, properties }) => {
    if (type !== "message.part.updated" || shown.has(properties.part.id)) return;
    const line = lineFor(properties.part);
    if (!line) return;
    shown.add(properties.part.id);
    bridge.show(line);
  };
}

function lineFor(part: Part): string | null {
  if (part.type === "text") return part.time?.end && !part.synthetic ? part.text.trim() : null;
  if (part.type !== "tool" || part.state.status === "pending") return null;
  const subject = TELLING_INPUTS.map((key) => part.state.input[key]).find((value) => typeof value === "string");
  return shorten(oneLine(`${part.tool === "bash" ? "$" : `• ${part.tool}`} ${subject ?? ""}`), 200);
}
