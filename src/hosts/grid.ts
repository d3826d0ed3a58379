import type { PaneLayout } from "../config/layout.ts";

export interface Size {
  columns: number;
  rows: number;
}

export function panelColumns({ panel }: PaneLayout, window: Size): number {
  const share = Math.round((window.columns * panel.percent) / 100);
  return Math.max(panel.min_columns, Math.min(panel.max_columns, share));
}

/** How many agents fit beside the panel, across and down. A border takes one column or row. */
export function roomFor(layout: PaneLayout, window: Size): { across: number; down: number } {
  const columns = window.columns - panelColumns(layout, window) - 1;
  if (columns < layout.agents.min_columns_alone) return { across: 0, down: 0 };
  const howMany = (room: number, each: number) => Math.max(1, Math.floor((room + 1) / (each + 1)));
  return { across: howMany(columns, layout.agents.min_columns), down: howMany(window.rows, layout.agents.min_rows) };
}

/** A tmux layout string for the panel and this many panes, which fill a column before they start another. */
export function gridLayout(layout: PaneLayout, window: Size, panes: number): string {
  const left = panelColumns(layout, window);
  const across = Math.ceil(panes / roomFor(layout, window).down);
  // tmux hands the cells to the window's panes in order, whatever number each cell carries.
  const cell = (width: number, height: number, x: number, y: number, inside = ",0") =>
    `${width}x${height},${x},${y}${inside}`;
  const columns = divide(window.columns - left - 1, across).map(({ size: width, start }, index) => {
    const x = left + 1 + start;
    const stacked = Math.floor(panes / across) + (index < panes % across ? 1 : 0);
    const cells = divide(window.rows, stacked).map(({ size, start: y }) => cell(width, size, x, y));
    return stacked === 1 ? cells[0] : cell(width, window.rows, x, 0, `[${cells.join(",")}]`);
  });
  const body = cell(window.columns, window.rows, 0, 0, `{${[cell(left, window.rows, 0, 0), ...columns].join(",")}}`);
  return `${checksum(body)},${body}`;
}

function divide(total: number, parts: number): { start: number; size: number }[] {
  const edge = (index: number) => Math.round(((total + 1) * index) / parts);
  return Array.from({ length: parts }, (_, index) => ({ start: edge(index), size: edge(index + 1) - edge(index) - 1 }));
}

/** tmux accepts a layout only behind its 16-bit rotating sum. */
function checksum(text: string): string {
  let sum = 0;
  for (const character of text) sum = ((sum >> 1) + ((sum & 1) << 15) + character.charCodeAt(0)) & 0xffff;
  return sum.toString(16).padStart(4, "0");
}
