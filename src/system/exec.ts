import { accessSync, constants, statSync } from "node:fs";
import os from "node:os";
import { delimiter, resolve } from "node:path";
import { execa, execaSync, getOneMessage, type Options, sendMessage } from "execa";
import { duration } from "../core/text.ts";

export interface ExecOptions {
  cwd?: string;
  /** Added to this process's environment; undefined removes a variable. */
  env?: Record<string, string | undefined>;
  input?: string;
  /** For bytes that are no text: a file as its input, and one for its output. */
  inputFile?: string;
  outputFile?: string;
  timeoutMs?: number;
}

export interface ExecResult {
  /** Null if the program could not start, or was killed. */
  code: number | null;
  out: string;
  err: string;
}

// Every process that whilly starts is started here, with a list of arguments and no shell.

/** Runs a program to its end. It gets its own process group, so a Ctrl-C for whilly never cuts git off halfway. */
export async function exec(program: string, args: string[], options: ExecOptions = {}): Promise<ExecResult> {
  const { cwd, env, input, inputFile, outputFile, timeoutMs: timeout } = options;
  const stdin = input === undefined ? { stdin: inputFile ? { file: inputFile } : ("ignore" as const) } : { input };
  const stdout = outputFile && { stdout: { file: outputFile }, buffer: { stdout: false } };
  const child = execa(program, args, { cwd, env, ...stdin, ...stdout, ...QUIET, detached: true });
  // All of its group goes, or what it has started, such as a prompt for a passphrase, would stay.
  const timer = timeout ? setTimeout(() => killGroup(child.pid), timeout) : undefined;
  const result = await child.finally(() => clearTimeout(timer));
  const isLate = timer && result.signal === "SIGKILL";
  return isLate ? { ...resultOf(result), err: `no answer within ${duration(timeout ?? 0)}` } : resultOf(result);
}

function killGroup(leader: number | undefined): void {
  try {
    if (leader) process.kill(-leader, "SIGKILL");
  } catch {
    // It has just ended.
  }
}

/** For the few callers that cannot wait. */
export const execNow = (program: string, args: string[], { cwd, env }: ExecOptions = {}): ExecResult =>
  resultOf(execaSync(program, args, { cwd, env, stdin: "ignore", ...QUIET }));

const QUIET = { reject: false, stripFinalNewline: false } as const;

function resultOf(result: { exitCode?: number; stdout?: string; stderr?: string; shortMessage?: string }): ExecResult {
  const err = result.stderr || (result.exitCode === undefined ? result.shortMessage : "") || "";
  return { code: result.exitCode ?? null, out: result.stdout ?? "", err: err.trim() };
}

/** Hands a value to a Node program, and returns the one that it hands back with `answerCall`. */
export async function call(program: string, args: string[], cwd: string, request: object) {
  const options = { cwd, stdin: "ignore", detached: true, ipcInput: request, ...QUIET } as const;
  const result = await execa(program, args, options);
  return { value: result.ipcOutput[0] as unknown, err: resultOf(result).err };
}

export async function answerCall(answer: (request: unknown) => Promise<object>): Promise<void> {
  const value = await answer(await getOneMessage());
  // The caller may have left meanwhile.
  await sendMessage(value).catch(() => {});
}

type StartOptions = Pick<Options, "cwd" | "env" | "extendEnv" | "stdio" | "detached" | "cancelSignal">;

/** Starts a program whose streams are the caller's business. To await it gives its end, and never throws. */
export const start = (program: string, args: string[], options: StartOptions = {}) =>
  execa(program, args, { ...options, reject: false, buffer: false, cleanup: false });

export type Subprocess = ReturnType<typeof start>;

/** The exit code as a shell gives it. Throws if the program could not start. */
export async function exitCodeOf(started: Subprocess): Promise<number> {
  const { exitCode, signal, cause, shortMessage } = await started;
  if (exitCode === undefined && !signal) throw cause ?? new Error(shortMessage);
  return exitCode ?? 128 + os.constants.signals[signal as NodeJS.Signals];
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
