import { oneLine } from "../core/text.ts";
import { toWidth, widest } from "../system/width.ts";

const MAX_COLUMN = 48;

/** Aligned columns, by display width. The last column is left whole. */
export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map(oneLine));
  const widths = (cells[0] ?? []).map((_, column) =>
    Math.min(MAX_COLUMN, widest(cells.map((row) => row[column] ?? ""))),
  );
  const line = (row: string[]) =>
    row.map((cell, column) => (column < row.length - 1 ? toWidth(cell, widths[column] ?? 0) : cell));
  return cells.map((row) => line(row).join("  ").trimEnd()).join("\n");
}
