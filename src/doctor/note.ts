import { relative } from "node:path";
import { shellWord } from "../core/text.ts";

/** A finding needs mending, and fails the command. A warning may be meant. */
export interface Finding {
  level: "ok" | "warning" | "finding";
  /** Stays the same from one version to the next, for scripts. */
  code: string;
  text: string;
  /** A command to type. It holds no comment, which zsh at its prompt would take for arguments. */
  fix: string | null;
}

export const ok = (code: string, text: string): Finding => ({ level: "ok", code, text, fix: null });

export const warning = (code: string, text: string, fix: string): Finding => ({ level: "warning", code, text, fix });

export const finding = (code: string, text: string, fix: string): Finding => ({ level: "finding", code, text, fix });

/** An absolute path as a word of a command that is typed in the current folder. */
export const typed = (path: string): string => shellWord(relative(process.cwd(), path).replace(/^-/, "./-"));

export const edit = (path: string): string => `\${EDITOR:-vi} ${typed(path)}`;
