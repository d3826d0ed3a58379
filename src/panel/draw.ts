import { EXIT } from "../core/errors.ts";
import { costOf } from "../core/queries.ts";
import { isLanded, type Status } from "../core/task.ts";
import { dollars, duration, oneLine, plain } from "../core/text.ts";
import { elapsedMs, remarkOn, type TaskView } from "../core/view.ts";
import { clip, toWidth, widest, wrap } from "../system/width.ts";
import { BINDINGS } from "./keys.ts";
import type { Model } from "./model.ts";

/** Plain text with one style. Only styles become escapes, so nobody's text can. */
export interface Line {
  text: string;
  style?: Style;
  selected?: boolean;
}
export type Style = "bold" | "quiet" | "good" | "bad" | "busy" | "urgent";

const LOOKS: Record<Status, { mark: string; style?: Style }> = {
  pending: { mark: "○" },
  in_progress: { mark: "●", style: "busy" },
  done: { mark: "✓", style: "good" },
  merged: { mark: "✓", style: "good" },
  failed: { mark: "✗", style: "bad" },
  skipped: { mark: "-", style: "quiet" },
  blocked: { mark: "!", style: "urgent" },
  human_loop: { mark: "!", style: "urgent" },
};

/** With fewer columns than this, each task takes two lines. */
const TABLE_COLUMNS = 90;
const MAX_ID_COLUMNS = 16;

/** The whole panel, as exactly `rows` lines. */
export function draw(model: Model, columns: number, rows: number): Line[] {
  const rule: Line = { text: "─".repeat(columns), style: "quiet" };
  const top = [...header(model, columns), rule];
  const foot = [rule, ...footer(model, columns)];
  const room = rows - top.length - foot.length;
  const about = detail(model, columns).slice(0, Math.floor(room / 3));
  const bottom = [...(about.length > 0 ? [rule, ...about] : []), ...foot];
  const height = Math.max(0, rows - top.length - bottom.length);
  const list = taskList(model, columns, height);
  const gap = Array.from({ length: Math.max(0, height - list.length) }, () => ({ text: "" }));
  return [...top, ...list, ...gap, ...bottom]
    .slice(0, rows)
    .map((line) => ({ ...line, text: toWidth(line.text, columns) }));
}

function header({ plan, run, running, tasks, hold }: Model, columns: number): Line[] {
  if (!plan || !run) return paragraph("Nothing has run here yet. Start with: whilly tasks.json", columns);
  const done = tasks.filter(({ status }) => isLanded(status)).length;
  const failed = tasks.filter(({ status }) => status === "failed").length;
  const needy = tasks.filter(({ urgent }) => urgent).length;
  const cost = costOf(plan.tasks.values());
  const figures = [`${done}/${tasks.length} done`, failed > 0 && `${failed} failed`, cost !== null && dollars(cost)];
  const title: Line = { text: oneLine(`${figures.filter(Boolean).join(" · ")} · ${plan.path}`), style: "bold" };
  if (running) {
    const needs: Line =
      needy > 0
        ? { text: `${needy} ${needy === 1 ? "needs" : "need"} you`, style: "urgent" }
        : { text: "Running. Nothing needs you.", style: "quiet" };
    return [title, needs, ...(hold ? paragraph(hold, columns, "urgent").slice(0, 4) : [])];
  }
  if (run.end?.exitCode === EXIT.ok) return [title, { text: "Finished.", style: "good" }];
  if (run.end?.exitCode === EXIT.failed) return [title, { text: "Finished, with failed tasks.", style: "bad" }];
  const why = run.end ? (run.end.reason ?? "Stopped.") : "The controller is not running.";
  return [
    title,
    ...paragraph(why.includes("whilly resume") ? why : `${why} To go on: whilly resume`, columns, "urgent").slice(0, 6),
  ];
}

function taskList(model: Model, columns: number, height: number): Line[] {
  const wide = columns >= TABLE_COLUMNS;
  const shown = Math.max(1, wide ? height - 1 : Math.floor(height / 2));
  const index = model.selected ? model.tasks.indexOf(model.selected) : 0;
  const first = Math.max(0, Math.min(index - Math.floor(shown / 2), model.tasks.length - shown));
  const tasks = model.tasks.slice(first, first + shown);
  const idColumns = Math.min(MAX_ID_COLUMNS, widest(["ID", ...tasks.map(({ id }) => oneLine(id))]));
  const row = (
    lead: string,
    id: string,
    title: string,
    [status = "", step = "", attempts = "", time = ""]: string[],
  ) => {
    const facts = `${toWidth(status, 12)} ${toWidth(step, 7)} ${toWidth(attempts, 8)} ${toWidth(time, 7)}`;
    return `${lead} ${toWidth(id, idColumns)}  ${toWidth(title, columns - idColumns - facts.length - 8)}  ${facts}`;
  };

  const lines = tasks.flatMap((task): Line[] => {
    const selected = task === model.selected;
    const { mark, style } = task.urgent ? LOOKS.blocked : LOOKS[task.status];
    const lead = `${selected ? "›" : " "} ${mark}`;
    const elapsed = elapsedMs(task, model.nowMs);
    const time = elapsed === null ? "" : duration(elapsed);
    const [id, step, attempts] = [oneLine(task.id), task.step ?? "", task.attempts > 0 ? `${task.attempts}` : ""];
    const status = task.status === "done" && task.ranHere && !task.verified ? "unverified" : task.status;
    if (wide) return [{ text: row(lead, id, task.title, [status, step, attempts, time]), style, selected }];
    const facts = [status, step, attempts && `${columns < 48 ? "#" : "attempt "}${attempts}`, time].filter(Boolean);
    return [
      { text: `${lead} ${clip(id, MAX_ID_COLUMNS)} ${task.title}`, style, selected },
      { text: `    ${facts.join(columns < 48 ? " " : " · ")}`, style: "quiet" },
    ];
  });
  const heading: Line = { text: row("   ", "ID", "TASK", ["STATUS", "STEP", "ATTEMPTS", "TIME"]), style: "quiet" };
  return wide && tasks.length > 0 ? [heading, ...lines] : lines;
}

function detail({ selected, run }: Model, columns: number): Line[] {
  const notices = (run?.notices ?? []).slice(-3).flatMap((notice) => paragraph(notice, columns, "quiet"));
  return [...(selected ? aboutTask(selected, columns) : []), ...notices];
}

function aboutTask(task: TaskView, columns: number): Line[] {
  if (!task.need || !task.urgent) {
    const remark = remarkOn(task);
    return remark ? paragraph(`${task.id}: ${remark}`, columns) : [];
  }
  const how = task.agent
    ? "Enter takes you to its pane."
    : task.byPerson
      ? `Read it with: whilly handoff show ${task.id}`
      : task.need.kind === "question"
        ? `Answer with: whilly send ${task.id} TEXT`
        : "";
  return paragraph(`${task.id}: ${task.need.text}\n${how}`, columns, "urgent");
}

function footer({ asking, message, running }: Model, columns: number): Line[] {
  if (asking) return paragraph(`${asking} y/n`, columns, "urgent");
  // No-break spaces keep each key with its word.
  const hints = BINDINGS.flatMap(({ hint }) => hint?.replaceAll(" ", "\u00a0") ?? []).join("   ");
  const keys = wrap(running ? `${hints}\u00a0(run\u00a0goes\u00a0on)` : hints, columns).map(
    (text): Line => ({ text: text.replaceAll("\u00a0", " "), style: "quiet" }),
  );
  return [...(message ? paragraph(message, columns, "bold").slice(0, 8) : []), ...keys];
}

const paragraph = (text: string, columns: number, style?: Style): Line[] =>
  wrap(plain(text).replaceAll("\t", " ").trim(), columns).map((line) => ({ text: line, style }));
