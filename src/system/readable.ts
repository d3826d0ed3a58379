import type { IBuffer } from "@xterm/headless";
import { plain } from "../core/text.ts";

const ESC = "\x1b";
/** Moves of the cursor, scrolling, and the alternate screen. Colours and the erasing of a line need no emulator. */
const MOVES = new RegExp(`${ESC}(\\[\\d*(;\\d*)?[A-HSTdfr]|\\[\\?(1049|1047|47)h|[78M])`);
const ADDRESSED_ROW = new RegExp(`${ESC}\\[(?:(\\d+)(?:;\\d*)?[Hdf]|\\d*;(\\d+)r)`, "g");
/** The emulator would repeat or scroll as often as it is told, even a billion times. */
const HUGE_COUNT = new RegExp(`${ESC}\\[\\d{4,}`, "g");
const ALTERNATE_SCREEN = [47, 1047, 1049];

/** A log does not say how large its terminal was. Programs that draw wrap their own lines, so wider does no harm. */
const COLUMNS = 320;
const ROWS = { least: 24, unknown: 100, most: 300 };
const SCROLLBACK_LINES = 10_000;

/** Bytes that are no UTF-8, close together. A long stretch of them is not text, and would be slow to draw. */
const UNDECODED = /\uFFFD(?:[^\uFFFD]{0,24}\uFFFD){0,200000}/g;
const LEAST_BINARY_CHARS = 1024;

const withoutBinary = (raw: string): string =>
  raw.replace(UNDECODED, (stretch) => (stretch.length < LEAST_BINARY_CHARS ? stretch : "[… binary output …]"));

export const withSaneCounts = (raw: string): string => raw.replace(HUGE_COUNT, `${ESC}[999`);

/** What a terminal showed for this output, as plain text. Of a full-screen program, that is its last screen. */
export async function readable(output: string): Promise<string> {
  const raw = withoutBinary(output);
  if (!MOVES.test(raw)) return plain(raw);
  const { default: xterm } = await import("@xterm/headless");
  const terminal = new xterm.Terminal({
    cols: COLUMNS,
    rows: heightOf(raw),
    scrollback: SCROLLBACK_LINES,
    scrollOnEraseInDisplay: true,
    // A terminal's driver has put a return before each line feed that wants one, unless this never met a terminal.
    convertEol: !raw.includes("\r"),
    allowProposedApi: true,
    logLevel: "off",
  });
  const { buffer, parser } = terminal;
  let lastScreen = "";
  // Some programs clear the alternate screen before they leave it.
  const keepScreen = () => {
    if (buffer.active.type === "alternate") lastScreen = textOf(buffer.active) || lastScreen;
    return false;
  };
  parser.registerCsiHandler({ final: "J" }, keepScreen);
  parser.registerCsiHandler(
    { prefix: "?", final: "l" },
    (modes) => ALTERNATE_SCREEN.some((mode) => modes.includes(mode)) && keepScreen(),
  );
  await new Promise<void>((resolve) => terminal.write(withSaneCounts(raw), resolve));
  keepScreen();
  const parts =
    buffer.active.type === "alternate" ? [textOf(buffer.normal), lastScreen] : [lastScreen, textOf(buffer.normal)];
  terminal.dispose();
  const text = plain(parts.filter(Boolean).join("\n\n"));
  return text && `${text}\n`;
}

/** A program that addresses rows scrolls by writing on the last one, so the lowest that it names is the height. */
function heightOf(raw: string): number {
  let lowest = 0;
  for (const [, row, bottom] of raw.matchAll(ADDRESSED_ROW)) {
    const named = Number(row ?? bottom);
    if (named <= ROWS.most) lowest = Math.max(lowest, named);
  }
  return lowest > 1 ? Math.max(lowest, ROWS.least) : ROWS.unknown;
}

function textOf(buffer: IBuffer): string {
  const lines: string[] = [];
  for (let row = 0; row < buffer.length; row++) {
    const line = buffer.getLine(row);
    const text = line?.translateToString(true) ?? "";
    lines.push(line?.isWrapped ? `${lines.pop() ?? ""}${text}` : text);
  }
  return lines
    .map((line) => line.trimEnd())
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .replace(/^\n+|\n+$/g, "");
}
