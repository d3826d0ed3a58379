import { count, listed } from "../core/text.ts";
import { widest } from "../system/width.ts";
import { DOT, gap, joined, type Line, rule, sized, span, spread, verbatim, widthOf } from "../terminal/spans.ts";
import { type Fact, factsOf, type Situation } from "./facts.ts";
import type { RunOutline } from "./outline.ts";

const MAX_COLUMNS = 110;
const LABEL_COLUMNS = 10;
const MAX_ID_COLUMNS = 24;
/** The tasks keep this many rows before any other list is given more than its first line. */
const FEWEST_TASK_ROWS = 3;

interface Size {
  columns: number;
  rows: number;
}

export interface Footer {
  hints: [key: string, does: string][];
  /** The answer to the last key. */
  message: Line;
}

/** `top` is how far the list was scrolled, and `room` how many rows it has. */
interface Frame {
  lines: Line[];
  top: number;
  room: number;
}

const clamped = (top: number, total: number, room: number) => Math.max(0, Math.min(top, total - room));
const number = (n: number) => n.toLocaleString("en");

export function drawOutline(situation: Situation, scrolled: number, footer: Footer, size: Size): Frame {
  const { outline } = situation;
  const columns = Math.min(size.columns, MAX_COLUMNS);
  // The heading, two rules, and the footer's two lines.
  const free = size.rows - 5;
  const total = Math.max(1, outline.tasks.length);
  const facts = fitted(
    factsOf(situation, Math.max(2, columns - LABEL_COLUMNS - 2)),
    free - Math.min(total, FEWEST_TASK_ROWS + 1),
    columns,
  );
  const height = Math.max(1, Math.min(total, free - facts.length));
  const room = height < total ? Math.max(1, height - 1) : height;
  const top = clamped(scrolled, total, room);
  const below = total - top - room;
  const more = [top > 0 && `↑ ${number(top)} above`, below > 0 && `↓ ${number(below)} more`].filter(Boolean);
  const body = [
    heading(situation, columns),
    rule([span("Tasks", "bold")], [span(tally(outline))], columns),
    ...taskRows(situation, outline.tasks.slice(top, top + room), columns),
    ...(more.length > 0 ? [[gap(1), span(more.join("  "), "quiet")]] : []),
    rule([span("How they will run", "bold")], [], columns),
    ...facts,
  ];
  return { lines: framed(body, footer, columns, size.rows), top, room };
}

/** What the set-up and the checks have printed. `running` is the title of a trial that is going. */
export function drawOutput(
  situation: Situation,
  { output, running }: { output: string[]; running: string | null },
  scrolled: number,
  footer: Footer,
  size: Size,
): Frame {
  const columns = Math.min(size.columns, MAX_COLUMNS);
  const room = Math.max(1, size.rows - 4);
  const lines = (running ? output.slice(-room) : output).flatMap((text) =>
    verbatim(text, columns - 2, text.startsWith("$ ") ? "bold" : undefined),
  );
  const top = clamped(scrolled, lines.length, room);
  const body = [
    heading(situation, columns),
    rule([span(running ?? "Output on the base", "bold")], [span("in a scratch copy")], columns),
    ...Array.from({ length: room }, (_, row) => [gap(1), ...(lines[top + row] ?? [])]),
  ];
  return { lines: framed(body, footer, columns, size.rows), top, room };
}

function heading({ outline, joins }: Situation, columns: number): Line {
  const remark = joins ? "will join the run that is going " : "nothing has started yet ";
  return spread(
    [span(" whilly ", "badge"), gap(1), span(listed(outline.paths, 3), "bold")],
    [span(remark, "quiet")],
    columns,
  );
}

function framed(body: Line[], { hints, message }: Footer, columns: number, rows: number): Line[] {
  const keys = hints.map(([key, does]) => [span(key, "bold"), span(` ${does}`)]);
  // On a narrow screen the first and the last stay: the way on, and the way out.
  while (keys.length > 2 && widthOf(joined(keys, DOT)) >= columns) keys.splice(-2, 1);
  const footer = [rule(message, [], columns), [gap(1), ...joined(keys, DOT)]];
  const lines = [...body.slice(0, Math.max(0, rows - footer.length)), ...footer].map((line) => sized(line, columns));
  return Array.from({ length: rows }, (_, row) => lines[row] ?? []);
}

function tally({ tasks, others, paths }: RunOutline): string {
  const deepest = tasks.reduce((most, { wave }) => Math.max(most, wave ?? 0), 0);
  const inWaves = deepest > 1 ? ` in ${count(deepest, "wave")}` : "";
  const order = paths.length > 1 ? ", backlog by backlog" : inWaves;
  return [`${number(tasks.length)} to run${order}`, ...[...others].map(([why, n]) => `${number(n)} ${why}`)].join(
    " · ",
  );
}

function taskRows({ outline, redact }: Situation, shown: RunOutline["tasks"], columns: number): Line[] {
  if (shown.length === 0) return [[gap(1), span("No task is open, so nothing would start.", "quiet")]];
  const ids = shown.map(({ spec }) => span(spec.id, "bold"));
  const idColumns = Math.min(MAX_ID_COLUMNS, widest(ids.map(({ text }) => text)));
  const waveColumns = widest(shown.map(({ wave }) => `${wave ?? "-"}`));
  return shown.map(({ path, wave, spec }, index) => {
    const remarks = [
      spec.agent,
      spec.dependencies.length > 0 && `${wave === null ? "waits on" : "after"} ${listed(spec.dependencies, 2)}`,
      outline.paths.length > 1 && path,
    ];
    const aside = [span(remarks.filter(Boolean).join(" · "), "quiet")];
    const left = [
      gap(1),
      ...sized([span(`${wave ?? "-"}`, "quiet")], waveColumns, "right"),
      gap(2),
      ...sized(ids.slice(index, index + 1), idColumns),
      gap(2),
      span(redact(spec.title)),
    ];
    return spread(left, sized(aside, Math.min(widthOf(aside), Math.floor(columns * 0.4))), columns - 1);
  });
}

/** The facts under their labels. To fit, the longest give up lines, and say how many. */
function fitted(facts: Fact[], rows: number, columns: number): Line[] {
  let most = facts.reduce((longest, { lines }) => Math.max(longest, lines.length), 1);
  const heightAt = (limit: number) => facts.reduce((sum, { lines }) => sum + Math.min(limit, lines.length), 0);
  while (most > 1 && heightAt(most) > rows) most--;
  let spare = rows - heightAt(most);
  return facts.flatMap(({ label, lines }) => {
    const kept = lines.slice(0, most + (lines.length > most && spare-- > 0 ? 1 : 0));
    const cut = span(`+${count(lines.length - kept.length, "line")}`, "quiet");
    return kept.map((line, index) => {
      const labelled = [gap(1), ...sized([span(index === 0 ? label : "", "quiet")], LABEL_COLUMNS)];
      const isCut = kept.length < lines.length && index === kept.length - 1;
      return isCut ? spread([...labelled, ...line], [cut], columns - 1) : [...labelled, ...line];
    });
  });
}
