import { oneLine } from "../core/text.ts";
import { toWidth, widest } from "../system/width.ts";

const MAX_COLUMN = 48;

/** Aligned columns, by display width. The last cell of a row is left whole. */
export function table(rows: string[][]): string {
  // Most columns hold a few texts again and again, so each text is cleaned and measured once.
  const columns = Array.from({ length: rows.reduce((most, row) => Math.max(most, row.length), 0) }, (_, column) => {
    const texts = [...new Set(rows.map((row) => row[column] ?? ""))];
    const cleaned = texts.map(oneLine);
    const width = column < (rows[0]?.length ?? 0) ? Math.min(MAX_COLUMN, widest(cleaned)) : 0;
    return new Map(cleaned.map((whole, n) => [texts[n], { whole, fitted: toWidth(whole, width) }]));
  });
  const line = (row: string[]) =>
    row.map((cell, column) => columns[column]?.get(cell)?.[column < row.length - 1 ? "fitted" : "whole"]);
  return rows.map((row) => line(row).join("  ").trimEnd()).join("\n");
}
