import { emitKeypressEvents, type Interface, type Key as NodeKey } from "node:readline";
import { PassThrough } from "node:stream";

export interface Key {
  /** The character itself, or a name such as "enter", "up" or "ctrl-u". */
  name: string;
  /** What it types into a field. */
  text: string | null;
}

export type Input =
  | ({ type: "key" } & Key)
  | { type: "paste"; text: string }
  | { type: "click"; column: number; row: number }
  | { type: "wheel"; by: number };

/** How long a lone Escape may still be the start of a longer sequence. */
const ESCAPE_MS = 30;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a mouse report starts with an escape
const MOUSE = /(\x1b\[<\d+;\d+;\d+[Mm])/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: as above
const HALF_A_MOUSE = /\x1b\[<[\d;]{0,16}$/;

/** Returns the function that takes what the terminal sends. Node reads the keys, but knows nothing of mice. */
export function inputReader(onInput: (input: Input) => void): (data: string) => void {
  const keys = new PassThrough();
  let pasted: string | null = null;
  let held = "";
  emitKeypressEvents(keys, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  keys.on("keypress", (_: unknown, key: NodeKey) => {
    if (key.name === "paste-start") pasted = "";
    else if (pasted === null) for (const input of keyInputs(key)) onInput(input);
    else if (key.name !== "paste-end") pasted += key.sequence ?? "";
    else {
      onInput({ type: "paste", text: pasted.replace(/\r\n?/g, "\n") });
      pasted = null;
    }
  });
  return (data) => {
    const whole = held + data;
    held = HALF_A_MOUSE.exec(whole)?.[0] ?? "";
    for (const part of whole.slice(0, whole.length - held.length).split(MOUSE)) {
      const input = MOUSE.test(part) ? mouseInput(part) : null;
      if (input) onInput(input);
      else if (part && !MOUSE.test(part)) keys.emit("data", part);
    }
  };
}

function keyInputs({ sequence = "", name = "", ctrl, meta, shift }: NodeKey): Input[] {
  const named = (called: string): Input => ({ type: "key", name: called, text: null });
  if (/^\P{Cc}$/u.test(sequence)) return [{ type: "key", name: sequence, text: sequence }];
  // An Escape with a key hard on its heels reads as Alt, which nothing here uses.
  const [, after = ""] = sequence;
  if (meta && sequence.length === 2 && after >= " ") return [named("escape"), ...keyInputs({ sequence: after })];
  if (name === "return") return [named("enter")];
  return name ? [named(`${ctrl ? "ctrl-" : ""}${shift ? "shift-" : ""}${name}`)] : [];
}

function mouseInput(report: string): Input | null {
  const [button, column = 1, row = 1] = report.slice(3, -1).split(";").map(Number);
  if (button === 64 || button === 65) return { type: "wheel", by: button === 64 ? -1 : 1 };
  return button === 0 && report.endsWith("M") ? { type: "click", column: column - 1, row: row - 1 } : null;
}
