import stringWidth from "string-width";

const graphemes = new Intl.Segmenter();

/** Cuts one line of plain text to this many terminal columns. */
export function clip(text: string, columns: number): string {
  if (stringWidth(text) <= columns) return text;
  let [kept, used] = ["", 0];
  for (const { segment } of graphemes.segment(text)) {
    used += stringWidth(segment);
    if (used >= columns) break;
    kept += segment;
  }
  return columns > 0 ? `${kept}…` : "";
}

/** Cuts or pads it to exactly this many. */
export function toWidth(text: string, columns: number): string {
  const clipped = clip(text, columns);
  return clipped + " ".repeat(Math.max(0, columns - stringWidth(clipped)));
}

/** Breaks plain text into lines of at most this many columns, between words where it can. */
export function wrap(text: string, columns: number): string[] {
  return text.split("\n").flatMap((paragraph) => {
    const lines = [""];
    const pieces = paragraph
      .split(/(?<= )/)
      .flatMap((word) =>
        stringWidth(word) > columns ? [...graphemes.segment(word)].map(({ segment }) => segment) : word,
      );
    for (const piece of pieces) {
      const joined = `${lines.at(-1)}${piece}`;
      if (stringWidth(joined.trimEnd()) > columns) lines.push(piece);
      else lines[lines.length - 1] = joined;
    }
    return lines.map((line) => line.trimEnd());
  });
}

export const widest = (texts: string[]): number => texts.reduce((most, text) => Math.max(most, stringWidth(text)), 0);
