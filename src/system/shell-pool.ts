import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { shellWord } from "../core/text.ts";
import { type ExecOptions, type ExecResult, exec, findProgram } from "./exec.ts";

// Node starts a program by copying its own address space, which costs more than most git commands do, and stalls the
// event loop meanwhile. A waiting `sh` starts one for a fraction of that.

/** `sh` is slow to read a long line. */
const LONGEST_SCRIPT = 64_000;
const MOST_IDLE = 8;
const NOT_STARTED = [126, 127];

const idle: Shell[] = [];

/** Like `exec`, for a program that ends by itself and leaves no child that writes to its output. */
export async function execOften(program: string, args: string[], options: ExecOptions = {}): Promise<ExecResult> {
  const script = options.timeoutMs === undefined && scriptFor([program, ...args], options);
  if (!script) return exec(program, args, options);
  const env = JSON.stringify(process.env);
  let shell = idle.pop();
  for (; shell && (shell.ended || shell.env !== env); shell = idle.pop()) shell.close();
  shell ??= new Shell(env);
  const result = await shell.run(script);
  if (idle.length < MOST_IDLE) idle.push(shell);
  else shell.close();
  const missing = NOT_STARTED.includes(result.code ?? 0) && !findProgram(program, options.cwd ?? ".");
  return missing ? { code: null, out: "", err: `${program} was not found` } : result;
}

/** Null if `sh` cannot be trusted to carry it. */
function scriptFor(argv: string[], { cwd = process.cwd(), env = {}, input }: ExecOptions): string | null {
  const variables = Object.entries(env).map(([name, value]) =>
    value === undefined ? `unset ${shellWord(name)}` : `export ${shellWord(`${name}=${value}`)}`,
  );
  const start = [`cd -P -- ${shellWord(cwd)}`, ...variables, `exec ${argv.map(shellWord).join(" ")}`].join(" && ");
  const escaped = input?.replaceAll("\\", "\\\\").replaceAll("\0", "\\0000");
  const script = escaped === undefined ? `(${start}) </dev/null` : `printf %b ${shellWord(escaped)} | (${start})`;
  return script.length > LONGEST_SCRIPT || script.includes("\0") ? null : script;
}

/** Runs one script at a time, and ends when this process does. Ctrl-C does not reach its process group. */
class Shell {
  ended = false;
  readonly #child: ChildProcessWithoutNullStreams = spawn("/bin/sh", [], { cwd: "/", detached: true });
  readonly #heard = { out: [] as string[], err: [] as string[] };
  #onNews = (): void => {};

  constructor(readonly env: string) {
    const hear = (chunks: string[]) => (text: string) => {
      chunks.push(text);
      this.#onNews();
    };
    const end = () => {
      this.ended = true;
      this.#onNews();
    };
    this.#child.on("error", end).on("close", end);
    this.#child.stdin?.on("error", () => {});
    this.#child.stdout?.setEncoding("utf8").on("data", hear(this.#heard.out));
    this.#child.stderr?.setEncoding("utf8").on("data", hear(this.#heard.err));
  }

  async run(script: string): Promise<ExecResult> {
    const boundary = randomUUID();
    const { out, err } = this.#heard;
    const isWhole = (chunks: string[]) =>
      chunks.at(-1)?.endsWith("\n") && chunks.slice(-50).join("").slice(-50).includes(`${boundary} `);
    this.#keepProcessAlive(true);
    await new Promise<void>((resolve) => {
      this.#onNews = () => (this.ended || (isWhole(out) && isWhole(err))) && resolve();
      // In braces, so that half a line from a whilly that was killed is a syntax error, and not another command.
      this.#child.stdin?.write(`{ ${script}; echo "${boundary} $?"; echo "${boundary} 0" >&2; }\n`);
    });
    this.#keepProcessAlive(false);
    const [printed = "", status] = out.splice(0).join("").split(`${boundary} `);
    const [complaint = ""] = err.splice(0).join("").split(`${boundary} `);
    return { code: status ? Number(status) : null, out: printed, err: complaint.trim() };
  }

  close(): void {
    this.#child.stdin?.end();
  }

  #keepProcessAlive(keep: boolean): void {
    const { stdin, stdout, stderr } = this.#child;
    for (const handle of [this.#child, ...([stdin, stdout, stderr] as Socket[])]) handle?.[keep ? "ref" : "unref"]();
  }
}
