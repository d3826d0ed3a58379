import { plainStatus } from "../../core/task.ts";
import { duration } from "../../core/text.ts";
import { table } from "../../terminal/table.ts";
import type { TaskView } from "../../views/view.ts";
import { doingOf, elapsedMs, remarkOn } from "../../views/view.ts";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const statusCommand: CliCommand = {
  usage: "status",
  summary: "show where each task stands",
  examples: ["whilly status", "whilly status --json"],
  options: [planOption()],
  trust: "needless",
  async action(client, options) {
    const { status, overview } = await import("../../app/status.ts");
    if (options.json) return { text: "", data: await status(client, options) };
    const { headline, tasks, nowMs, remarks } = await overview(client, options);
    const rows = tasks && table([COLUMNS, ...tasks.map((view) => rowOf(view, nowMs))]);
    return { text: [headline, rows, remarks.join("\n")].filter(Boolean).join("\n\n") };
  },
};

const COLUMNS = ["ID", "STATUS", "STEP", "ATTEMPTS", "TIME", "TITLE", ""];

function rowOf(view: TaskView, nowMs: number): string[] {
  const elapsed = elapsedMs(view, nowMs);
  const time = elapsed === null ? "" : duration(elapsed);
  const remark = `${view.urgent ? "NEEDS YOU: " : ""}${remarkOn(view)}`;
  return [
    view.id,
    plainStatus(view.status),
    view.step ? doingOf(view) : "",
    view.attempts ? `${view.attempts}` : "",
    time,
    view.title,
    remark,
  ];
}
