import { table } from "../../terminal/table.ts";
import type { CliCommand } from "../entry.ts";

export const learningsCommand: CliCommand = {
  usage: "learnings",
  summary: "the lessons that agents have proposed, and those that you keep",
  examples: ["whilly learnings list"],
  commands: [
    {
      usage: "list",
      summary: "list them",
      isDefault: true,
      examples: ["whilly learnings list"],
      trust: "needless",
      async action(client) {
        const data = (await import("../../app/lessons.ts")).lessons(client);
        const rows = data.learnings.map(({ id, status, task, text }) => [id, status, task ?? "", text]);
        if (rows.length === 0) return { data, text: "No agent has proposed a lesson yet." };
        const advice = data.learnings.some(({ status }) => status === "proposed")
          ? ["\nTo settle one: whilly learnings approve ID, or whilly learnings drop ID"]
          : [];
        return { data, text: table([["ID", "STATUS", "FROM", "LESSON"], ...rows]), advice };
      },
    },
    {
      usage: "approve <ids...>",
      summary: "keep lessons, for every later prompt",
      examples: ["whilly learnings approve 3f9a1c"],
      action: async (client, lessons) =>
        (await import("../../app/lessons.ts")).settleLessons(client, { lessons, approved: true }),
    },
    {
      usage: "drop <ids...>",
      summary: "drop lessons, proposed or kept",
      examples: ["whilly learnings drop 3f9a1c"],
      action: async (client, lessons) =>
        (await import("../../app/lessons.ts")).settleLessons(client, { lessons, approved: false }),
    },
  ],
};
