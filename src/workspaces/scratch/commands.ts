import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../../config/schema.ts";
import { knownSecrets, secretStoreFor, withheldFromChecks } from "../../config/secrets.ts";
import { messageOf } from "../../core/errors.ts";
import { duration, listed, plain } from "../../core/text.ts";
import { inheritedVariables } from "../../hosts/launcher.ts";
import { disk } from "../../system/disk.ts";
import { start } from "../../system/exec.ts";
import { ENV_FILE, portVariables, setupVariables, taskVariables } from "../task-variables.ts";
import type { ScratchCopy } from "./copy.ts";
import type { Origin } from "./origin.ts";

/** The longest that a timer can wait. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** How long the last output may take, if a process that could not be ended still holds the pipe. */
const DRAIN_MS = 1000;

export interface Ran {
  line: string;
  passed: boolean;
  /** Such as "exited with code 1". */
  ending: string;
  tookMs: number;
  /** The hosts that the sandbox refused it, if it failed. */
  refused?: string[];
}

export interface OutputSink {
  /** Gets each line of output as plain text, with secrets blanked. */
  print(line: string): void;
  /** Ends the command that is running. */
  stop: AbortSignal;
}

/** Runs configured command lines in a scratch copy, with the variables and time limits that a task's have. */
export class ScratchCommands {
  readonly redact: (text: string) => string;
  readonly #withheld: string[];

  constructor(
    private readonly copy: ScratchCopy,
    private readonly origin: Origin,
    private readonly project: { root: string; settings: Settings },
    private readonly sink: OutputSink,
  ) {
    const secrets = { ...process.env, ...knownSecrets(project.settings, project.root) };
    this.redact = secretStoreFor(project.root, project.settings, () => [copy.path]).redact;
    this.#withheld = withheldFromChecks(project.settings, secrets);
  }

  /** Runs `setup`, up to the first command that fails. */
  async setUp(): Promise<Ran[]> {
    const { setup, teardown, setup_timeout } = this.project.settings;
    const { ownTree, path } = this.copy;
    const ran: Ran[] = [];
    const env = {
      ...this.#asTask,
      ...(setup.length > 0 && { WHILLY_ENV_FILE: ownTree.writeLocal(path, ENV_FILE, "") }),
    };
    this.copy.tearsDownWith({ lines: teardown, env, timeoutMs: Math.min(setup_timeout * 1000, MAX_TIMEOUT_MS) });
    await ownTree.repoint(path);
    for (const line of setup) {
      if (ran.at(-1)?.passed === false) break;
      ran.push(await this.#run(line, { env, seconds: setup_timeout }));
      await ownTree.repoint(path);
    }
    return ran;
  }

  check(line: string): Promise<Ran> {
    return this.#run(line, {
      env: this.#asTask,
      seconds: this.project.settings.verify_timeout,
      without: this.#withheld,
    });
  }

  /** Its input stays open, because many dev servers take the end of it for an order to exit. */
  serve(line: string): Promise<Ran> {
    return this.#run(line, { env: this.ports, seconds: 0, input: "pipe" });
  }

  get ports(): Record<string, string> {
    return { ...setupVariables(disk, this.copy.path), ...portVariables(this.copy.ports), PORT: String(this.copy.port) };
  }

  get #asTask(): Record<string, string> {
    return taskVariables(this.origin.task, this.copy.ports, this.origin.commit ?? "");
  }

  async #run(
    line: string,
    how: { env: Record<string, string>; seconds: number; without?: string[]; input?: "pipe" },
  ): Promise<Ran> {
    const { copy, sink } = this;
    const startedAtMs = performance.now();
    if (sink.stop.aborted) return { line, passed: false, ending: "was stopped", tookMs: 0 };
    const print = (text: string) => sink.print(this.redact(plain(text)));
    print(`$ ${line}`);
    const own = Object.entries(copy.ownTree.variables(copy.path)).filter(([name]) => !how.without?.includes(name));
    const { id, program, args, cwd, env } = await copy.launchOf(line, {
      role: how.without ? "check" : "setup",
      cwd: copy.path,
      env: { ...Object.fromEntries(own), ...setupVariables(disk, copy.path), ...how.env },
    });
    const child = start(program, args, {
      cwd,
      env: Object.fromEntries([...inheritedVariables(how.without), ...Object.entries(env), copy.marker]),
      stdio: [how.input ?? "ignore", "pipe", "pipe"],
      extendEnv: false,
      detached: true,
    });
    const note = () => child.pid && copy.noteLeader(child.pid);
    note();
    const outputs = [child.stdout, child.stderr].flatMap((stream) => stream ?? []);
    const drained = outputs.map((input) =>
      once(createInterface({ input, crlfDelay: Infinity }).on("line", print), "close"),
    );

    const over = new AbortController();
    const timeoutMs = Math.min(how.seconds * 1000, MAX_TIMEOUT_MS);
    const { code, ending } = await Promise.race([
      once(child, "exit").then(
        ([code, signal]) => ({ code, ending: signal ? `was ended by ${signal}` : `exited with code ${code}` }),
        (error) => ({ code: null, ending: `could not start: ${messageOf(error)}` }),
      ),
      once(sink.stop, "abort", over).then(() => ({ code: null, ending: "was stopped" })),
      ...(timeoutMs > 0
        ? [sleep(timeoutMs, { code: null, ending: `timed out after ${duration(timeoutMs)}` }, over)]
        : []),
    ]);
    over.abort();
    note();
    const tookMs = Math.round(performance.now() - startedAtMs);
    await copy.endProcesses();
    await Promise.race([Promise.allSettled(drained), sleep(DRAIN_MS, null, { ref: false })]);
    for (const stream of child.stdio) stream?.destroy();
    const refused = code === 0 ? [] : (copy.sandbox?.refusedTo(id) ?? []);
    if (refused.length > 0) print(`The sandbox has refused ${listed(refused)}, which sandbox_hosts can allow.`);
    copy.sandbox?.release(id);
    return { line, passed: code === 0, ending, tookMs, refused };
  }
}
