import { join } from "node:path";
import type { Projection } from "../ports/projection.ts";
import { starOut } from "../system/star-out.ts";
import type { Archive } from "./archive.ts";

/** An agent writes its signal file itself, so the secrets in it can be blanked only once whilly has read them. */
export function signalBlanking({ secrets }: Archive): Projection {
  const offsets = new Map<string, number>();
  return {
    name: "signal_blanking",
    delivery: "at least once",
    hear(event, state) {
      if (event.type === "conversation_closed") offsets.delete(event.conversation);
      if (event.type !== "signals_read") return;
      const folder = state.conversations.get(event.conversation)?.folder;
      const from = Math.min(offsets.get(event.conversation) ?? 0, event.offset);
      offsets.set(event.conversation, event.offset);
      return folder ? () => starOut(join(folder, "signals.jsonl"), secrets.forBytes(), from) : undefined;
    },
  };
}
