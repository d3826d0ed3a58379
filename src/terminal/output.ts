import { inertJson, plain } from "../core/text.ts";

// All text for a person passes through `plain`, so no title or agent's message can carry a terminal escape.

export const say = (text: string): void => void process.stdout.write(`${plain(text)}\n`);

export const warn = (text: string): void => void process.stderr.write(`${plain(text)}\n`);

export const note = (text: string): void => warn(`Note: ${text}`);

export const indented = (text: string): string => text.replace(/^/gm, "  ");

export const jsonText = (value: unknown, indent?: number): string => inertJson(JSON.stringify(value, null, indent));

/** One line. */
export const sayJson = (value: unknown): void => void process.stdout.write(`${jsonText(value)}\n`);

export const onTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stdout.isTTY);
