import { join } from "node:path";
import { assertDefined } from "../core/errors.ts";
import { type AgentLaunch, type Scope, scoped, type TerminalRole } from "../core/events.ts";
import { windowName } from "../core/names.ts";
import { ownedBy, taskOf } from "../core/queries.ts";
import type { TerminalState } from "../core/state.ts";
import { plain } from "../core/text.ts";
import { rawLogFolder } from "../logs/files.ts";
import type { Launch, TerminalEnd } from "../ports/host.ts";
import type { Job } from "../ports/job.ts";
import type { Confined } from "../ports/sandbox.ts";
import { CheckSemaphore } from "./check-semaphore.ts";
import type { Services } from "./services.ts";

const OUTPUT_BYTES = 512 * 1024;

type TerminalRequest = Pick<Launch, "argv" | "cwd" | "env" | "elsewhere"> & {
  owner: string;
  role: TerminalRole;
  about: string;
  /** A check's. */
  name?: string;
  agent?: AgentLaunch;
  /** What a sandbox is to give it. */
  needs?: Pick<Confined, "agent" | "writes">;
};

/** The host's terminals as the journal knows them: each is recorded before it is launched, and until it is gone. */
export class Terminals {
  readonly checkSemaphore: CheckSemaphore;
  readonly #services: Services;
  readonly #launching = new Map<string, Promise<unknown>>();
  readonly #closing = new Map<string, Promise<void>>();
  /** These went while no controller watched. That is no sign of a program that keeps crashing. */
  readonly #missedEnds = new Set<string>();

  constructor(services: Services) {
    this.#services = services;
    this.checkSemaphore = new CheckSemaphore(services, this);
  }

  get all(): TerminalState[] {
    return [...this.#services.journal.state.terminals.values()];
  }

  find(scope: Scope, owner: string): TerminalState | undefined {
    return ownedBy(this.#services.journal.state.terminals, scope).find((terminal) => terminal.owner === owner);
  }

  async open(
    job: Job,
    { owner, role, about, agent, name: check, needs, ...program }: TerminalRequest,
  ): Promise<TerminalState> {
    const { journal, world, places, settings } = this.#services;
    const id = world.newId();
    const slug = taskOf(journal.state, job.scope)?.slug ?? "base";
    const time = new Date(world.clock.nowMs()).toISOString().replace(/[-:]|\..*/g, "");
    const log = join(places.logs, rawLogFolder(job.scope.plan ?? "", slug), `${time}-${role}-${id}.log`);
    const lease = program.elsewhere?.lease;
    const machine =
      lease && [...journal.state.workspaces.values()].find(({ loan }) => loan?.lease === lease)?.loan?.machine;
    job.record({ type: "terminal_planned", terminal: id, owner, role, log, agent, name: check, machine });
    const terminal = assertDefined(journal.state.terminals.get(id));
    const name = `${windowName(job.scope.task ?? "", slug)}${role === "agent" ? "" : `-${role}`}`;
    const pane = await this.#launch(
      terminal,
      {
        id,
        role,
        name,
        label: `${job.scope.task ?? "base"} ${about}`,
        log,
        maxLogMb: settings.max_log_mb,
        ...(role === "check" && { without: world.withheld?.() }),
        ...program,
      },
      needs,
    );
    // Should the journal be closed by now, the program stays: the next controller adopts it.
    job.record({ type: "terminal_opened", terminal: id, pane });
    return terminal;
  }

  async #launch(terminal: TerminalState, program: Launch, needs: TerminalRequest["needs"]): Promise<string> {
    const { world, journal } = this.#services;
    const hosts = taskOf(journal.state, terminal)?.permittedHosts;
    try {
      // A worker puts up the sandbox by itself.
      if (program.elsewhere) Object.assign(program.elsewhere, { hosts, writes: needs?.writes });
      const launch =
        world.sandbox && !program.elsewhere
          ? world.sandbox
              .enclose({ ...program, ...needs, hosts })
              .then((enclosed) => world.host.launch({ ...program, ...enclosed }))
          : world.host.launch(program);
      this.#launching.set(
        terminal.id,
        launch.catch(() => {}),
      );
      return await launch.finally(() => this.#launching.delete(terminal.id));
    } catch (error) {
      await this.close(terminal);
      throw error;
    }
  }

  isClosing(terminal: TerminalState): boolean {
    return this.#closing.has(terminal.id);
  }

  /** Null too while whilly is closing it: how it dies then says nothing about its program. */
  endOf(terminal: TerminalState): TerminalEnd | null {
    return this.#closing.has(terminal.id) ? null : this.#services.world.host.endOf(terminal.id);
  }

  /** The last part of what it printed, or as much as can be read at once, as plain text with secrets blanked. */
  output(terminal: Pick<TerminalState, "log">, { whole = false } = {}): string {
    const { disk, redact } = this.#services.world;
    return redact(plain(disk.read(terminal.log, whole ? undefined : OUTPUT_BYTES) ?? ""));
  }

  close(terminal: TerminalState, { lost = false } = {}): Promise<void> {
    const { id, log } = terminal;
    if (!this.#services.journal.state.terminals.has(id)) return Promise.resolve();
    const close = async () => {
      const { host } = this.#services.world;
      // Closed before it is there, it would start afterwards, and belong to nobody.
      if (this.#launching.has(id)) await this.#launching.get(id);
      const end = host.endOf(id);
      await host.close(id);
      await this.#leaveSandbox(terminal);
      const exitCode = end?.type === "exited" ? end.code : undefined;
      const unwatched = this.#missedEnds.delete(id);
      this.#services.journal.append(
        scoped(terminal, { type: "terminal_closed", terminal: id, lost: lost && !unwatched, unwatched, log, exitCode }),
      );
    };
    const closing = this.#closing.get(id) ?? close().finally(() => this.#closing.delete(id));
    this.#closing.set(id, closing);
    return closing;
  }

  async #leaveSandbox(terminal: TerminalState): Promise<void> {
    const { world, journal } = this.#services;
    world.sandbox?.release(terminal.id);
    if (!world.sandbox || terminal.role !== "agent") return;
    for (const { path } of ownedBy(journal.state.workspaces, terminal)) await world.sandbox.bringHome(path);
  }

  /** After a restart: adopts each terminal that has a pane, even one whose launch was never recorded. */
  async adopt(): Promise<void> {
    const { all } = this;
    if (all.length === 0) return;
    const panes = await this.#services.world.host.survey(all.map(({ id }) => id));
    for (const terminal of all) {
      const pane = panes.get(terminal.id);
      if (!pane) this.#missedEnds.add(terminal.id);
      else if (pane !== terminal.pane) {
        this.#services.journal.append(scoped(terminal, { type: "terminal_opened", terminal: terminal.id, pane }));
      }
    }
  }

  /**
   * Those that outlived the journal's record of them, or their mailbox. Each would share its worktree with the next
   * agent, and answer to no limit.
   */
  async closeUnknown(): Promise<void> {
    const { journal, world } = this.#services;
    const isKnown = (id: string) => {
      const terminal = journal.state.terminals.get(id);
      const mailbox = terminal && journal.state.conversations.get(terminal.owner)?.folder;
      return terminal && (!mailbox || world.disk.list(mailbox).length > 0);
    };
    const ids = [...(await world.host.survey([])).keys()].filter((id) => !isKnown(id));
    await Promise.all(ids.map((id) => world.host.close(id)));
  }

  /** Has the host look for panes that went without a trace. */
  async survey(): Promise<void> {
    const ids = this.all.filter(({ id, pane }) => pane && !this.#closing.has(id)).map(({ id }) => id);
    if (ids.length > 0) await this.#services.world.host.survey(ids);
  }
}
