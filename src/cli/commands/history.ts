import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const historyCommand: CliCommand = {
  usage: "history [id]",
  summary: "show what has happened, steers included",
  examples: ["whilly history", "whilly history T-1"],
  options: [planOption()],
  trust: "needless",
  async action(client, id, options) {
    const events = (await import("../../app/history.ts")).history(client, { ...options, id });
    const text = events.map(({ at, line }) => `${new Date(at).toLocaleString("sv")}  ${line}`).join("\n");
    return {
      data: { events: events.map(({ line: _, ...event }) => event) },
      text: text || "Nothing has happened yet.",
    };
  },
};
