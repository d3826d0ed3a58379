import { randomUUID } from "node:crypto";
import xterm, { type Terminal as Emulator } from "@xterm/headless";
import type { IPty } from "node-pty";
import { ownFiles } from "../config/places.ts";
import type { SecretStore } from "../config/secret-store.ts";
import { UserError } from "../core/errors.ts";
import { plain } from "../core/text.ts";
import type { Host, Launch, TerminalEnd } from "../ports/host.ts";
import { disk } from "../system/disk.ts";
import { withSaneCounts } from "../system/readable.ts";
import { endTerminalTree, launchFiles, prepareLaunch } from "./launcher.ts";
import { logOrderFor, TerminalLog } from "./terminal-log.ts";

const SIZE = { cols: 160, rows: 50 };
const MAX_UNDRAWN_CHARS = 256 * 1024;
const MAX_ANSWERS_A_SECOND = 100;

interface Terminal {
  pty: IPty;
  /** Keeps the screen, and answers the questions that a full-screen program asks of its terminal. */
  emulator: Emulator;
  end: TerminalEnd | null;
  mark: string | null;
}

export async function loadPty(): Promise<typeof import("node-pty")> {
  try {
    return await import("node-pty");
  } catch {
    throw new UserError("Without tmux whilly needs the package node-pty, which did not install here. Install tmux.");
  }
}

/** Returns the way to show output to the emulator. In a flood it misses some, since what waits for it is in memory. */
function drawer(emulator: Emulator, pty: IPty): (data: string) => void {
  let undrawn = 0;
  let second = 0;
  let answers = 0;
  // So are the answers that a program asks for and never reads.
  emulator.onData((answer) => {
    const now = Math.floor(performance.now() / 1000);
    [second, answers] = [now, now === second ? answers + 1 : 1];
    if (answers <= MAX_ANSWERS_A_SECOND) pty.write(answer);
  });
  return (data) => {
    if (undrawn > MAX_UNDRAWN_CHARS) return;
    undrawn += data.length;
    emulator.write(withSaneCounts(data), () => {
      undrawn -= data.length;
    });
  };
}

/** Terminals without tmux. Nobody can watch them, and they die with the controller. */
export class PtyHost implements Host {
  readonly typable = false;
  readonly #terminals = new Map<string, Terminal>();
  readonly #folder: string;

  constructor(
    root: string,
    private readonly secrets: SecretStore,
  ) {
    this.#folder = ownFiles(root).run;
  }

  async launch(launch: Launch): Promise<string> {
    // An escape that shows nothing, and that no output holds by chance.
    const lastWords = `\x1b_${randomUUID()}\x1b\\`;
    const [shell = "", ...args] = prepareLaunch(this.#folder, launch, launch.role, lastWords);
    const { exit } = launchFiles(this.#folder, launch.id);
    const pty = (await loadPty()).spawn(shell, args, { ...SIZE, name: "xterm-256color", cwd: "/", env: {} });
    const emulator = new xterm.Terminal({ ...SIZE, scrollback: 0, allowProposedApi: true, logLevel: "off" });
    const terminal: Terminal = { pty, emulator, end: null, mark: null };
    this.#terminals.set(launch.id, terminal);
    const log = new TerminalLog(logOrderFor(launch, this.secrets));
    const draw = drawer(emulator, pty);
    let tail = "";
    pty.onData((chunk) => {
      const heard = tail + chunk;
      if (heard.includes(lastWords)) pty.kill("SIGKILL");
      tail = heard.slice(-lastWords.length + 1);
      const data = chunk.replace(lastWords, "");
      if (terminal.end) return;
      log.write(Buffer.from(data));
      if (launch.role === "agent") draw(data);
    });
    pty.onExit(() => {
      const code = disk.read(exit)?.trim();
      terminal.end = code ? { type: "exited", code: Number(code) } : { type: "lost" };
      log.close();
      // The controller watches this folder.
      if (this.#terminals.has(launch.id)) disk.write(exit, code ?? "");
    });
    return `pty:${pty.pid}`;
  }

  async survey(ids: string[]): Promise<Map<string, string>> {
    const living = ids.filter((id) => !this.endOf(id));
    return new Map(living.map((id) => [id, `pty:${this.#terminals.get(id)?.pty.pid}`]));
  }

  endOf(id: string): TerminalEnd | null {
    const terminal = this.#terminals.get(id);
    if (terminal) return terminal.end;
    // It belongs to an earlier controller, and either ended by itself or died with that one.
    const code = disk.read(launchFiles(this.#folder, id).exit)?.trim();
    return code ? { type: "exited", code: Number(code) } : { type: "lost" };
  }

  async paste(id: string, { text, mark, keysFirst }: Parameters<Host["paste"]>[1]): Promise<void> {
    const terminal = this.#terminals.get(id);
    if (!terminal || terminal.end || terminal.mark === mark) return;
    terminal.mark = mark;
    if (text === null) return terminal.pty.write(keysFirst);
    const typed = plain(text).replaceAll("\n", "\r");
    const pasted = terminal.emulator.modes.bracketedPasteMode ? `\x1b[200~${typed}\x1b[201~` : typed;
    for (const part of [keysFirst, pasted, "\r"]) terminal.pty.write(part);
  }

  async look(id: string): ReturnType<Host["look"]> {
    const buffer = this.#terminals.get(id)?.emulator.buffer.active;
    const rows = Array.from({ length: SIZE.rows }, (_, row) => buffer?.getLine(row)?.translateToString(true) ?? "");
    return {
      screen: rows.join("\n"),
      cursorColumn: buffer?.cursorX ?? 0,
      lastKeyAtMs: null,
      mark: this.#terminals.get(id)?.mark ?? null,
    };
  }

  async close(id: string): Promise<void> {
    const terminal = this.#terminals.get(id);
    const { start, exit, group } = launchFiles(this.#folder, id);
    disk.remove(start);
    await endTerminalTree(id, this.#folder);
    if (terminal && !terminal.end) terminal.pty.kill("SIGKILL");
    this.#terminals.delete(id);
    disk.remove(exit);
    disk.remove(group);
  }
}
