import type { Replayed } from "../../app/replay.ts";
import { oneLine, shorten } from "../../core/text.ts";
import { indented } from "../../terminal/output.ts";
import { table } from "../../terminal/table.ts";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const replayCommand: CliCommand = {
  usage: "replay [id]",
  summary: "walk the recorded steps again, doing nothing",
  examples: ["whilly replay", "whilly replay T-1 --json"],
  options: [planOption()],
  trust: "needless",
  async action(client, id, options) {
    const data = (await import("../../app/replay.ts")).replay(client, { ...options, id });
    return { data, text: data.executions.map(inWords).join("\n\n") || "No task has started yet." };
  },
};

function inWords({ task, started_at, steps, outcome, due }: Replayed): string {
  const rows = steps.map(({ place, outcome: own, summary, outputs, kept }) => {
    const remark = summary ?? ("value" in outputs ? `= ${JSON.stringify(outputs.value)}` : "");
    return [own, [place, kept && "(kept)", remark && `  ${shorten(remark, 200)}`].filter(Boolean).join(" ")];
  });
  const head = `${oneLine(task)}, started ${new Date(started_at).toLocaleString("sv")}: ${outcome ? `ended ${outcome}` : "not ended"}`;
  return [head, indented(table([...rows, ...due.map((place) => ["due", place])]))].join("\n");
}
