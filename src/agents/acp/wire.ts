import { once } from "node:events";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { assertDefined, messageOf } from "../../core/errors.ts";
import { duration, oneLine, shorten } from "../../core/text.ts";
import { type Subprocess, start } from "../../system/exec.ts";
import { jsonIn } from "../../system/json.ts";

/** An edit's message holds its file twice. */
const MAX_LINE_CHARS = 16 * 1024 * 1024;
const FLOOD = { withinMs: 60_000, lines: 50_000, chars: 256 * 1024 * 1024 };
/** A banner or a stray line of a log is borne, unless there are many or no message follows. */
const STRAYS = { most: 50, silenceMs: 20_000 };
const LAST_WORDS_CHARS = 600;
/** For its last lines, which a process that it has left behind can hold back, and for it to go by itself. */
const DRAIN_MS = 500;
const LEAVE_MS = 1500;

const id = z.union([z.string(), z.number()]);
const envelopeSchema = z.object({
  jsonrpc: z.literal("2.0"),
  id: id.nullish(),
  method: z.string().optional(),
  params: z.unknown().optional(),
});

/** Why an agent can go no further, as a sentence that follows its name, and the exit code that stands for it. */
export interface AgentFault {
  cause: string;
  code: number;
}

/** An agent's process, and its messages. Only well-formed ones, at a bearable rate, reach the SDK. */
export class AcpWire {
  readonly stream: Stream;
  readonly #child: Subprocess;
  readonly #exited: Promise<unknown>;
  /** The ids of whilly's requests that it has yet to answer. */
  readonly #awaited = new Set<unknown>();
  #deliver: (message: AnyMessage) => void = () => {};
  #window = { sinceMs: performance.now(), lines: 0, chars: 0 };
  #unfinished = "";
  #stderr = "";
  #strays = 0;
  #silence: NodeJS.Timeout | undefined;
  #isOver = false;

  constructor(
    { program, args, env }: { program: string; args: string[]; env?: Record<string, string> },
    private readonly on: { fault(fault: AgentFault): void; stray(line: string): void; update(params: unknown): void },
  ) {
    const child = start(program, args, { env });
    this.#child = child;
    const stdin = assertDefined(child.stdin).on("error", () => {});
    const stdout = assertDefined(child.stdout).setEncoding("utf8");
    stdout.on("data", (text: string) => this.#read(text));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-LAST_WORDS_CHARS);
      this.#count(0, text.length);
    });
    this.#exited = once(child, "exit").then(
      async ([code, signal]) => {
        await Promise.race([child, sleep(DRAIN_MS)]);
        this.#died(code, signal);
      },
      (error: unknown) => this.#fail(`could not be started: ${messageOf(error)}`),
    );
    this.stream = {
      readable: new ReadableStream({
        start: (queue) => {
          this.#deliver = (message) => queue.enqueue(message);
        },
      }),
      writable: new WritableStream({
        write: (message) => {
          if ("method" in message && "id" in message) this.#awaited.add(message.id);
          if (stdin.writable) stdin.write(`${JSON.stringify(message)}\n`);
        },
      }),
    };
  }

  /** Closes its input, at which an agent leaves. One that is `atFault`, or stays, is ended. */
  async close(atFault: boolean): Promise<void> {
    this.#isOver = true;
    this.#child.stdin?.end();
    if (!atFault) await Promise.race([this.#exited, sleep(LEAVE_MS)]);
    this.#child.kill();
    await this.#exited;
  }

  #read(text: string): void {
    if (this.#isOver) return;
    const lines = text.split("\n");
    lines[0] = this.#unfinished + lines[0];
    this.#unfinished = lines.pop() ?? "";
    if (this.#unfinished.length > MAX_LINE_CHARS) this.#fail("flooded whilly with a line of over 16 MB.");
    this.#count(lines.length, text.length);
    for (const line of lines) if (!this.#isOver && line.trim()) this.#take(line);
  }

  #count(lines: number, chars: number): void {
    const nowMs = performance.now();
    if (nowMs - this.#window.sinceMs > FLOOD.withinMs) this.#window = { sinceMs: nowMs, lines: 0, chars: 0 };
    this.#window.lines += lines;
    this.#window.chars += chars;
    if (this.#window.lines > FLOOD.lines) this.#fail(`flooded whilly with over ${FLOOD.lines} lines in a minute.`);
    if (this.#window.chars > FLOOD.chars) this.#fail("flooded whilly with over 256 MB in a minute.");
  }

  #take(line: string): void {
    const json = jsonIn(line);
    const envelope = envelopeSchema.safeParse(json).data;
    clearTimeout(this.#silence);
    if (envelope && (envelope.method !== undefined || this.#awaited.delete(envelope.id))) {
      // The SDK drops an update that has one bad field, and that may be the news of an edit that nobody permitted.
      if (envelope.method === "session/update") this.on.update(envelope.params);
      else this.#deliver(json as AnyMessage);
      return;
    }
    const said = shorten(oneLine(line.slice(0, 1000)), 200);
    const nonsense = `does not speak the Agent Client Protocol. In place of a message it sent: ${said}`;
    this.on.stray(said);
    if (++this.#strays > STRAYS.most) this.#fail(nonsense);
    this.#silence = setTimeout(() => {
      if (this.#awaited.size > 0) this.#fail(`${nonsense}\nNothing followed for ${duration(STRAYS.silenceMs)}.`);
    }, STRAYS.silenceMs);
  }

  #died(code: number | null, signal: NodeJS.Signals | null): void {
    const how = signal ? `was killed by ${signal}` : `exited with code ${code}`;
    const said = (this.#stderr || this.#unfinished.slice(-LAST_WORDS_CHARS)).trim();
    this.#fail(`${how}.${said && ` Its last words:\n${said}`}`, signal ? 128 + constants.signals[signal] : code || 1);
  }

  #fail(cause: string, code = 1): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.on.fault({ cause, code });
  }
}
