import blessed from "blessed";
import stringWidth from "string-width";
import type { Line, Style } from "./draw.ts";

/** The terminal's own sixteen colours, which suit a light theme as well as a dark one. */
const SGR: Record<Style, string> = { bold: "1", quiet: "90", good: "32", bad: "31", busy: "36", urgent: "1;33" };

export interface Screen {
  show(frame: (columns: number, rows: number) => Line[]): void;
  close(): void;
}

/** blessed as a plain painter of lines: it parses no tags, and repaints only the cells that change. */
export function openScreen(on: { key(name: string): void; resize(): void }): Screen {
  countEmojiAsWide();
  // Under tmux's own terminal names blessed misreads the terminfo entry.
  const screen = blessed.screen({ terminal: "xterm-256color", fullUnicode: true, forceUnicode: true, smartCSR: false });
  // Otherwise blessed swaps some characters for the line-drawing set, which not every terminal has.
  Object.assign(screen.tput, { brokenACS: true });
  const box = blessed.box({ parent: screen, tags: false, wrap: false, width: "100%", height: "100%" });
  screen.on("keypress", (_, key) => on.key(key.full));
  screen.on("resize", on.resize);
  let last = "";
  return {
    show(frame) {
      const content = frame(Number(screen.width), Number(screen.height)).map(paint).join("\n");
      if (content === last) return;
      last = content;
      box.setContent(content);
      screen.render();
    },
    close: () => screen.destroy(),
  };
}

function paint({ text, style, selected }: Line): string {
  const colour = style && (process.env.NO_COLOR ? (style === "urgent" || style === "bold") && "1" : SGR[style]);
  const codes = [...(colour || "").split(";"), selected && "7"].filter(Boolean);
  return codes.length > 0 ? `${codes.map((code) => `\x1b[${code}m`).join("")}${text}\x1b[0m` : text;
}

interface Unicode {
  charWidth(text: string | number, index?: number): number;
  codePointAt(text: string, index?: number): number;
  chars: { all: RegExp };
}

/** blessed's width tables are older than emoji, which would push the rest of their line out of place. */
function countEmojiAsWide(): void {
  const { unicode } = blessed as unknown as { unicode: Unicode };
  const { charWidth } = unicode;
  unicode.charWidth = (text, index) => {
    const point = typeof text === "number" ? text : unicode.codePointAt(text, index ?? 0);
    return point > 0x2000 ? stringWidth(String.fromCodePoint(point)) : charWidth(text, index);
  };
  const wide =
    /([\p{Emoji_Presentation}\u1100-\u115f\u2e80-\u303e\u3041-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6b\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}])/gu;
  unicode.chars.all = wide;
}
