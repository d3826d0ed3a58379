// Draws a terminal emulator's screen as an SVG picture.

const CELL = { width: 8.4, height: 18, margin: 14 };
const FONT = "ui-monospace, SFMono-Regular, Menlo, 'DejaVu Sans Mono', Consolas, monospace";

export const THEMES = {
  dark: {
    text: "#d7dae0",
    ground: "#1b1e24",
    colours: ["#1b1e24", "#f07178", "#8fce7a", "#e5c07b", "#6cb0f0", "#d892f0", "#5fc4d0", "#d7dae0"],
  },
  light: {
    text: "#24292f",
    ground: "#ffffff",
    colours: ["#24292f", "#cf222e", "#1a7f37", "#9a6700", "#0969da", "#8250df", "#1b7c83", "#6e7781"],
  },
};

/** Fonts leave gaps between these, so they are drawn: [left, top, width, height] of a cell, and an opacity. */
const SHAPES = {
  "█": [0, 0.1, 1, 0.8, 1],
  "▓": [0, 0.1, 1, 0.8, 0.75],
  "▒": [0, 0.1, 1, 0.8, 0.5],
  "░": [0, 0.1, 1, 0.8, 0.25],
  "▆": [0, 0.25, 1, 0.65, 1],
  "▃": [0, 0.6, 1, 0.3, 1],
  "▁": [0, 0.8, 1, 0.1, 1],
  "─": [0, 0.47, 1, 0.06, 1],
  "│": [0.44, 0, 0.12, 1, 1],
};

const round = (number) => Number(number.toFixed(1));
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

export function toSvg(emulator, theme = THEMES.dark) {
  const [width, height] = [emulator.cols * CELL.width, emulator.rows * CELL.height].map((side) =>
    round(side + 2 * CELL.margin),
  );
  const rows = Array.from({ length: emulator.rows }, (_, row) =>
    runsOf(emulator, row, theme)
      .map((run) => draw(run, row))
      .join(""),
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="${FONT}" font-size="14" xml:space="preserve" style="white-space:pre">`,
    "<title>whilly's panel beside its agents' panes</title>",
    `<rect width="${width}" height="${height}" rx="8" fill="${theme.ground}"/>`,
    ...rows.filter(Boolean),
    "</svg>\n",
  ].join("\n");
}

/** Neighbouring cells that look alike. Only ASCII is drawn in runs, since only its width can be trusted. */
function runsOf(emulator, row, theme) {
  const line = emulator.buffer.active.getLine(emulator.buffer.active.baseY + row);
  const runs = [];
  for (let column = 0; column < emulator.cols; column++) {
    const cell = line.getCell(column);
    if (cell.getWidth() === 0) continue;
    const text = cell.getChars() || " ";
    const front = cell.isFgPalette() ? theme.colours[cell.getFgColor() % 8] : theme.text;
    const back = cell.isBgPalette() ? theme.colours[cell.getBgColor() % 8] : null;
    const [ink, ground] = cell.isInverse() ? [back ?? theme.ground, front] : [front, back];
    const look = { ink, ground, bold: Boolean(cell.isBold()), opacity: cell.isDim() ? 0.6 : 1 };
    const kind = JSON.stringify([look, /[ -~]/.test(text) ? "ASCII" : text in SHAPES ? text : column]);
    const last = runs.at(-1);
    if (last?.kind === kind && text !== "│") Object.assign(last, { text: last.text + text, cells: last.cells + 1 });
    else runs.push({ ...look, kind, text, column, cells: cell.getWidth() });
  }
  return runs;
}

function draw({ text, column, cells, ink, ground, bold, opacity }, row) {
  const [x, y] = [CELL.margin + column * CELL.width, CELL.margin + row * CELL.height];
  const box = ([left, top, wide, high, solid], fill) =>
    `<rect x="${round(x + left * CELL.width)}" y="${round(y + top * CELL.height)}" width="${round(wide * cells * CELL.width + 0.3)}" height="${round(high * CELL.height)}" fill="${fill}"${solid < 1 ? ` opacity="${solid}"` : ""}/>`;
  const behind = ground ? box([0, 0, 1, 1, 1], ground) : "";
  const shape = SHAPES[text[0]];
  if (shape) return behind + box(shape.with(4, round(shape[4] * opacity)), ink);
  if (!text.trim()) return behind;
  const style = `${bold ? ' font-weight="bold"' : ""}${opacity < 1 ? ` opacity="${opacity}"` : ""}`;
  const length = text.length > 2 ? ` textLength="${round(cells * CELL.width)}"` : "";
  return `${behind}<text x="${round(x)}" y="${round(y + 13.5)}" fill="${ink}"${style}${length}>${escaped(text)}</text>`;
}
