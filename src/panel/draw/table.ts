import { gap, joined, type Line, sized, span } from "../../terminal/spans.ts";

/** A column has a `width`, or a `share` of what the others leave. It is left out of a table narrower than `from`. */
interface Column {
  title: string;
  width?: number;
  share?: number;
  from?: number;
  align?: "right";
}

/** A cell that is a function is told its width. */
type Cell = Line | ((columns: number) => Line);

interface Table {
  heading: Line;
  row(cells: Cell[]): Line;
}

export function table(all: Column[], columns: number): Table {
  const space = columns >= 70 ? 2 : 1;
  const shown = all.map((column, index) => ({ ...column, index })).filter(({ from = 0 }) => columns >= from);
  let rest = Math.max(
    0,
    shown.reduce((left, { width = 0 }) => left - width, columns - space * (shown.length - 1)),
  );
  let shares = shown.reduce((sum, { share = 0 }) => sum + share, 0);
  const laidOut = shown.map(({ share, ...column }) => {
    if (!share) return { ...column, width: column.width ?? 0 };
    const width = Math.round((rest * share) / shares);
    rest -= width;
    shares -= share;
    return { ...column, width };
  });
  const row = (cells: Cell[]) => {
    const drawn = laidOut.map(({ index, width, align }) => {
      const cell = cells[index] ?? [];
      return sized(typeof cell === "function" ? cell(width) : cell, width, align);
    });
    return joined(drawn, gap(space));
  };
  return { row, heading: row(all.map(({ title }) => [span(title, "quiet")])) };
}
