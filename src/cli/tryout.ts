import type { Client, Target } from "../app/client.ts";
import { open } from "../app/client.ts";
import { placesOf } from "../config/places.ts";
import { guardCommands } from "../config/policy.ts";
import { loadPermitted } from "../controller/trust/index.ts";
import { assertDefined, EXIT, messageOf, UserError } from "../core/errors.ts";
import { planOf } from "../core/queries.ts";
import { requirePlan, requireTask } from "../core/select.ts";
import { disk } from "../system/disk.ts";
import { exitCodeOf, type Subprocess, start } from "../system/exec.ts";
import { hearingInterrupts, type Interrupt } from "../system/interrupts.ts";
import { note, onTerminal, say, warn } from "../terminal/output.ts";
import { answerTo } from "../terminal/prompt.ts";
import { ScratchCommands } from "../workspaces/scratch/commands.ts";
import { ScratchCopy } from "../workspaces/scratch/copy.ts";
import { landedOrigin, taskOrigin } from "../workspaces/scratch/origin.ts";
import { findSpecFiles } from "../workspaces/spec-files.ts";
import { portsInUse } from "../workspaces/task-variables.ts";

interface TryOptions extends Target {
  shell?: boolean;
  /** The panel has opened it, and what it prints goes when it ends. */
  ownWindow?: boolean;
}

export async function tryIt(client: Client, id: string | undefined, options: TryOptions): Promise<void> {
  if (!options.ownWindow) return void (await new Tryout(options).run(client, id));
  const tryout = new Tryout(options);
  const kept = await tryout.run(client, id).catch((error) => {
    warn(`whilly: ${messageOf(error)}`);
    process.exitCode = EXIT.failed;
  });
  if (tryout.hungUp || !(kept || process.exitCode === EXIT.failed)) return;
  await answerTo("Press Enter to close this. ");
}

class Tryout {
  hungUp = false;
  readonly #stop = new AbortController();
  #shell: Subprocess | null = null;

  constructor(private readonly options: TryOptions) {}

  /** Returns whether the copy was kept. */
  async run(client: Client, id: string | undefined): Promise<boolean> {
    const { root, state } = open(client);
    const task = id === undefined ? null : requireTask(state, id, this.options.plan);
    const plan = task ? assertDefined(planOf(state, task)) : requirePlan(state, this.options.plan);
    const { settings } = loadPermitted(root, plan.flags);
    const dev = this.options.shell ? undefined : settings.dev;
    if (!dev && !onTerminal()) {
      const fix = settings.dev ? "leave out --shell" : 'set dev in whilly.toml, such as dev = "npm run dev"';
      throw new UserError(`A shell needs a terminal. Run whilly try on one, or ${fix}.`);
    }
    const guarded = (["setup", "teardown"] as const).flatMap((key) =>
      settings[key].map((line, index): [string, string] => [`${key}: command ${index + 1}`, line]),
    );
    for (const remark of guardCommands(settings, dev ? [...guarded, ["dev", dev]] : guarded)) note(remark);
    const origin = await (task ? taskOrigin(root, state, task) : landedOrigin(root, state, plan));
    const ports = { ports: settings.ports, taken: portsInUse(state) };

    return hearingInterrupts(this.#hear, async () => {
      const specFiles = findSpecFiles(disk, root, plan.path, []);
      const copy = await ScratchCopy.make({ places: placesOf(root, settings), settings }, origin, specFiles, ports);
      let reason: string | null;
      try {
        const commands = new ScratchCommands(copy, origin, { root, settings }, { print: say, stop: this.#stop.signal });
        await this.#use(copy, commands, dev);
      } finally {
        reason = await copy.close(warn);
        const { look, remove } = copy.byHand;
        if (reason) say(`\nKept ${copy.path}\n  why:     ${reason}\n  look:    ${look}\n  discard: ${remove}`);
        else say("\nThe copy is removed.");
      }
      if (this.#stop.signal.aborted) process.exitCode = EXIT.interrupted;
      return reason !== null;
    });
  }

  async #use(copy: ScratchCopy, commands: ScratchCommands, dev: string | undefined): Promise<void> {
    const { signal } = this.#stop;
    const fail = (text: string) => {
      warn(commands.redact(text));
      process.exitCode = EXIT.failed;
    };
    // Once before the set-up too, in case this process does not live to the end of it.
    await copy.handOver();
    say(`A copy of ${copy.what} is in ${copy.path}`);
    const failed = (await commands.setUp()).find(({ passed }) => !passed);
    await copy.handOver();
    if (signal.aborted) return;
    if (failed) {
      const text = `setup \`${failed.line}\` ${failed.ending}.`;
      if (!this.options.shell) return fail(`${text} To look around all the same, add --shell.`);
      warn(commands.redact(text));
    }

    const fate = "The copy then goes, unless you have changed something in it.";
    if (!dev) {
      say(`\nThis is a shell in it, with PORT=${copy.port}. Leave with exit. ${fate}`);
      return this.#openShell(copy.path, commands.ports);
    }
    say(`\n  http://localhost:${copy.port}\n\nCtrl-C ends it. ${fate}`);
    const { passed, ending } = await commands.serve(dev);
    if (!passed && !signal.aborted) fail(`dev \`${dev}\` ${ending}.`);
  }

  async #openShell(cwd: string, ports: Record<string, string>): Promise<void> {
    const program = process.env.SHELL || "/bin/sh";
    this.#shell = start(program, [], { cwd, env: { ...ports, PWD: cwd }, stdio: "inherit" });
    try {
      await exitCodeOf(this.#shell);
    } catch (error) {
      throw new UserError(`The shell ${program} could not be started (${messageOf(error)}). Set SHELL to another.`);
    } finally {
      this.#shell = null;
    }
  }

  readonly #hear = (name: Interrupt): void => {
    // Ctrl-C in the shell is for the shell.
    if (name === "SIGINT" && this.#shell) return;
    this.hungUp ||= name !== "SIGINT";
    this.#stop.abort();
    this.#shell?.kill("SIGHUP");
  };
}
