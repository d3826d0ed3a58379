import { type Entry, json, plan } from "./entry.ts";

export const RECORDS: Entry[] = [
  {
    usage: "history [id]",
    summary: "show what has happened, steers included",
    examples: ["whilly history", "whilly history T-1"],
    options: [json(), plan()],
    action: async (id, options) => (await import("../history.ts")).history(id, options),
  },
];
