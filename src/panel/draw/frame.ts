import { atMost, indented, type Line, onClick, paragraph, rule, sized, span } from "../../terminal/spans.ts";
import type { Model, Page } from "../model.ts";
import { footer } from "./footer.ts";
import { header } from "./header.ts";
import { list } from "./list.ts";
import { momentLine } from "./moment.ts";
import { needsYou } from "./needs.ts";
import { preview } from "./preview.ts";

/** From this many columns the preview stands beside the list, not under it. */
const SIDE_BY_SIDE = 150;
const MIN_PREVIEW = 4;

/** Events has it after that. */
const NOTICE_STAYS_MS = 10 * 60_000;
/** From this many rows, blank lines set the parts off. */
const AIRY_FROM = 36;

/** The whole panel: exactly `rows` lines of exactly `columns` columns. */
export function frame(model: Model, columns: number, rows: number): Line[] {
  const bottom = footer(model, columns).slice(-rows);
  const air: Line[] = rows >= AIRY_FROM ? [[]] : [];
  const top = header(model, columns, air).slice(0, rows - bottom.length);
  const room = rows - top.length - bottom.length;
  const needs = model.page ? [] : needsYou(model, columns, Math.min(13, Math.floor(room * 0.4)));
  if (needs.length > 0) needs.unshift(...air);
  const height = room - needs.length;
  const body = model.page ? paged(model, model.page, columns, height) : surface(model, columns, height);
  // Below the list, so that a call which comes or goes moves no row.
  return [...top, ...filled(body, height), ...needs, ...bottom].map((line) => sized(line, columns));
}

const filled = (lines: Line[], height: number): Line[] =>
  Array.from({ length: height }, (_, index) => lines[index] ?? []);

function surface(model: Model, columns: number, room: number): Line[] {
  const notes = notices(model, columns, Math.min(5, Math.floor(room / 4)));
  const height = room - notes.length;
  if (columns >= SIDE_BY_SIDE) {
    const side = Math.round(columns * 0.36);
    const listed = list(model, columns - side - 1, height);
    const left = [...listed, ...latest(model, columns - side - 1, height - listed.length)];
    const right = preview(model, side, height);
    const lines = filled(left, height).map((line, index) => [
      ...sized(line, columns - side - 1),
      span(index === 0 ? "┬" : "│", "quiet"),
      ...(right[index] ?? []),
    ]);
    return [...lines, ...notes];
  }
  const rows = list(
    model,
    columns,
    height - (height >= 14 && model.task ? Math.max(MIN_PREVIEW, Math.floor(height / 4)) : 0),
  );
  const spare = height - rows.length;
  // A blank line under a short list, where there is one to spare.
  const lines = spare > 8 ? [...rows, []] : rows;
  return [
    ...filled([...lines, ...(spare >= 3 && model.task ? preview(model, columns, height - lines.length) : [])], height),
    ...notes,
  ];
}

/** The newest events, in the room that a short list leaves. */
function latest({ surface: open, timeline, filter }: Model, columns: number, room: number): Line[] {
  if (!open.summarises || filter || room < 5) return [];
  const lines = timeline()
    .slice(0, room - 2)
    .map((moment) => momentLine(moment, columns));
  return [[], rule([span("Latest events", "bold")], [], columns), ...indented(lines, 2)];
}

/** The newest of what whilly has had to say about the run. */
function notices({ run, surface: open, nowMs, dismissedAtMs }: Model, columns: number, most: number): Line[] {
  const fresh = (run?.notices ?? []).filter(({ atMs }) => atMs > Math.max(dismissedAtMs, nowMs - NOTICE_STAYS_MS));
  const texts = open.summarises
    ? fresh
        .slice(-3)
        .reverse()
        .map(({ text }) => text)
    : [];
  if (texts.length === 0 || most < 2) return [];
  const lines = atMost(
    texts.flatMap((text) => paragraph(text, columns - 2, "quiet")),
    most - 1,
    columns - 2,
  );
  const dismiss = [span("Esc", "bold"), span(" dismiss", "quiet")];
  return [onClick(rule([span("Notices", "quiet")], dismiss, columns), { key: "escape" }), ...indented(lines)];
}

function paged(model: Model, page: Page, columns: number, height: number): Line[] {
  const lines = page.lines(model, columns - 2);
  const { viewport } = page;
  viewport.height = Math.max(1, height - 1);
  const lastTop = Math.max(0, lines.length - viewport.height);
  if (page.cursor !== undefined) {
    page.cursor = Math.min(page.cursor, lines.length - 1);
    viewport.top = Math.max(Math.min(viewport.top, page.cursor), page.cursor + 1 - viewport.height);
  }
  // A page that follows its end does so for as long as it is scrolled there.
  const top = Math.max(0, Math.min(viewport.atEnd && page.follows ? lastTop : viewport.top, lastTop));
  Object.assign(viewport, { top, atEnd: top === lastTop });
  const place = lastTop > 0 ? `${top + 1}-${Math.min(lines.length, top + viewport.height)} of ${lines.length}` : "";
  const where = place ? [span(place, "quiet")] : [];
  const aside = page.follows && viewport.atEnd && model.live ? [span("following", "good")] : where;
  const shown = lines
    .slice(top, top + viewport.height)
    .map((line, index) =>
      top + index === page.cursor
        ? sized([span("›"), ...line], columns).map((part) => ({ ...part, selected: true }))
        : [span(" "), ...line],
    );
  return [rule([span(page.title, "bold")], aside, columns), ...shown];
}
