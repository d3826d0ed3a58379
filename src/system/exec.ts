import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

export interface ExecOptions {
  cwd?: string;
  /** Added to this process's environment; undefined removes a variable. */
  env?: Record<string, string | undefined>;
  input?: string;
  timeoutMs?: number;
}

export interface ExecResult {
  /** Null if the program could not start, or was killed. */
  code: number | null;
  out: string;
  err: string;
}

/** Runs a program with no shell. It gets its own process group, so a Ctrl-C for whilly never cuts git off halfway. */
export async function exec(program: string, args: string[], options: ExecOptions = {}): Promise<ExecResult> {
  const { execa } = await import("execa");
  const { cwd, env, input, timeoutMs: timeout } = options;
  const stdin = input === undefined ? { stdin: "ignore" as const } : { input };
  const fixed = { detached: true, reject: false, stripFinalNewline: false };
  const result = await execa(program, args, { cwd, env, timeout, ...stdin, ...fixed });
  const err = result.stderr || (result.exitCode === undefined ? result.shortMessage : "") || "";
  return { code: result.exitCode ?? null, out: result.stdout ?? "", err: err.trim() };
}

/** The executable file that a name or path stands for, or null. A relative path is taken from `cwd`. */
export function findProgram(name: string, cwd: string): string | null {
  const folders = name.includes("/") ? [""] : (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, name)).find(isExecutable) ?? null;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
