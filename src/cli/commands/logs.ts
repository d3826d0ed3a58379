import { Option } from "commander";
import type { Reply } from "../../app/client.ts";
import type { loggedTasks, logOf } from "../../app/logs.ts";
import { UserError } from "../../core/errors.ts";
import { duration, oneLine, shorten } from "../../core/text.ts";
import type { EventLine } from "../../logs/event-lines.ts";
import { seconds } from "../../logs/fields.ts";
import { say, sayJson } from "../../terminal/output.ts";
import { table } from "../../terminal/table.ts";
import { costText } from "../../views/view.ts";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const logsCommand: CliCommand = {
  usage: "logs [id]",
  summary: "show a task's prompt, events and output, or list the tasks",
  examples: ["whilly logs --list", "whilly logs T-1", "whilly logs -f T-1"],
  options: [
    new Option("--list", "list the tasks (default with no id)").conflicts(["follow", "tail"]),
    new Option("-f, --follow", "go on printing until the task or the run ends"),
    new Option("--tail", "the same as --follow"),
    planOption(),
  ],
  trust: "needless",
  async action(client, id: string | undefined, options) {
    const following = options.follow || options.tail;
    if (following && id === undefined) throw new UserError("Name the task to follow: whilly logs --follow ID");
    if (options.list && id !== undefined) throw new UserError("--list takes no id. For one task: whilly logs ID");
    if (id === undefined) return list(await (await import("../../app/logs.ts")).loggedTasks(client, options));
    if (!following) return show(await (await import("../../app/logs.ts")).logOf(client, { ...options, id }));
    let isRead = true;
    process.stdout.once("error", () => {
      isRead = false;
    });
    return (await import("../../app/follow.ts")).follow(client, { ...options, id }, (line, words) => {
      if (options.json) sayJson(line);
      else say(words);
      return isRead;
    });
  },
};

function list(entries: Awaited<ReturnType<typeof loggedTasks>>): Reply {
  const tasks = entries.map(({ view, elapsed, last }) => ({
    task_id: view.id,
    status: view.status,
    duration_s: elapsed === null ? null : seconds(elapsed),
    cost_usd: view.costUsd,
    last_event: last,
  }));
  const rows = entries.map(({ task, view, elapsed, last }) => [
    view.id,
    view.status,
    elapsed === null ? "-" : duration(elapsed),
    task.worker ? costText(view.costUsd, task.unpriced) : "-",
    last ?? "-",
  ]);
  return { data: { tasks }, text: table([["TASK_ID", "STATUS", "DURATION", "COST", "LAST_EVENT"], ...rows]) };
}

function show(data: Awaited<ReturnType<typeof logOf>>): Reply {
  const { task_id, status, prompt, events, output } = data;
  if (events.length === 0) return { data, text: `${task_id} is ${status}, and has not run here.` };
  const sections = Object.entries({ Prompt: prompt, Events: events.map(eventText).join("\n"), Output: output });
  return {
    data,
    text: sections.map(([title, text]) => `── ${title} ──\n${text?.trimEnd() || "None is kept."}`).join("\n\n"),
  };
}

function eventText({ ts, event, ...fields }: EventLine): string {
  const details = Object.entries(fields).flatMap(([name, value]) => {
    const text = shorten(oneLine(String(value ?? "")), 300);
    return text && !["seq", "task_id", "plan"].includes(name)
      ? [`${name}=${text.includes(" ") ? `"${text}"` : text}`]
      : [];
  });
  return [new Date(ts).toLocaleString("sv"), event, details.join(" ")].join("  ").trimEnd();
}
