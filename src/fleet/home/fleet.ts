import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SHIPPED } from "../../agents/adapters.ts";
import { isInside, ownFiles } from "../../config/places.ts";
import { ownAgent } from "../../config/settings.ts";
import { assertDefined, attempt, NotInstalled, orIfBadInput, UserError } from "../../core/errors.ts";
import { message } from "../../core/messages/index.ts";
import type { Message } from "../../core/messages/message.ts";
import { THIS_MACHINE } from "../../core/names.ts";
import { ownedBy, taskOf } from "../../core/queries.ts";
import type { AgentLookup } from "../../ports/agent.ts";
import type { Fleet, Machine, Shipment } from "../../ports/fleet.ts";
import { disk, writePrivate } from "../../system/disk.ts";
import type { FleetLine } from "../line.ts";
import type { Hello } from "../protocol.ts";
import { HELLO, HELLO_MS, helloSchema, nameSchema, ROLL_CALL } from "../protocol.ts";
import { standingOf, whyNotOn } from "../standing.ts";
import type { Lease } from "./ledger.ts";
import type { Home } from "./link.ts";
import { Link } from "./link.ts";
import { hearReports } from "./reports.ts";
import { ship, takeInSaved, workspaceUnder } from "./shipping.ts";

/** A worker says hello each second. */
const SILENT_MS = 4 * HELLO_MS;
const LOOK_MS = 3000;
/** An agent that a machine lacks is asked about again after this long. */
const ASK_AGAIN_MS = 15_000;

export interface FleetTerms {
  /** The lines to keep open now. A line with a `worker` leads to that one alone. */
  lines(): Promise<{ key: string; worker?: string; open(): FleetLine }[]>;
  agents: AgentLookup;
  load(): Hello["load"];
  setsParallelism: boolean;
}

/** The fleet as the controller has it: a link for each worker that it has heard of, or has lent to. */
export class HomeFleet implements Fleet {
  readonly #lines = new Map<string, { line: FleetLine; worker?: string }>();
  readonly #links = new Map<string, Link>();
  /** By machine and agent. */
  readonly #agents = new Map<string, { has: boolean; askedAtMs: number }>();
  /** Since when each lease has been missing from its worker's hello. */
  readonly #missing = new Map<string, number>();
  readonly #startedAtMs: number;
  #lookedAtMs = -Infinity;
  #isClosed = false;

  constructor(
    private readonly home: Home,
    private readonly terms: FleetTerms,
  ) {
    this.#startedAtMs = home.nowMs();
    for (const name of disk.list(ownFiles(home.places.root).fleet))
      if (nameSchema.safeParse(name).success) this.#linkTo(name);
    this.tend();
  }

  get setsParallelism(): boolean {
    return this.terms.setsParallelism;
  }

  get outage(): Message | null {
    const faults = [...this.#lines.values()].map(({ line }) => line.fault);
    return faults[0] && !faults.includes(null) ? message("fleet_unreachable", { fault: faults[0] }) : null;
  }

  get isGathering(): boolean {
    return this.home.nowMs() - this.#startedAtMs < 2 * HELLO_MS;
  }

  machines(): Machine[] {
    const { id, settings } = this.home;
    const workers = [...this.#links.values()].flatMap(({ worker: name, hello, heardAtMs }) => {
      if (!hello) return [];
      const others = Object.entries(hello.agents).reduce((sum, [home, agents]) => sum + (home === id ? 0 : agents), 0);
      return {
        name,
        tags: hello.tags,
        slots: Math.max(0, hello.slots - others),
        whyNot: whyNotOn(hello, this.home.nowMs() - heardAtMs > SILENT_MS || this.isSilent(name)),
      };
    });
    const here = { name: THIS_MACHINE, tags: settings.fleet_tags, slots: settings.max_parallel, whyNot: null };
    return settings.fleet_local ? [...workers, here] : workers;
  }

  hasAgent(machine: string, agent: string): boolean {
    const link = this.#links.get(machine);
    const named = link && orIfBadInput(() => this.terms.agents(agent), null);
    if (named?.type === "program" && named.staysHome) return false;
    const { settings } = this.home;
    const table = ownAgent(settings, agent);
    const shipped = table ? table.command.length === 0 && table.preset : SHIPPED.has(agent) && agent;
    if (link && shipped) return link.hello?.versions[shipped] !== undefined;
    const key = `${machine} ${link?.hello?.instance} ${agent}`;
    const known = this.#agents.get(key) ?? { has: false, askedAtMs: -Infinity };
    this.#agents.set(key, known);
    if (!known.has && this.home.nowMs() - known.askedAtMs > ASK_AGAIN_MS) {
      known.askedAtMs = this.home.nowMs();
      void this.#findAgent(link, agent).then((has) => {
        // A question that was lost on the way has not been answered with a no.
        if (has === undefined) known.askedAtMs += HELLO_MS - ASK_AGAIN_MS;
        known.has = has === true;
        this.home.wake();
      });
    }
    return known.has;
  }

  /** An agent that cannot be looked for is taken to be there, and its own step reports otherwise. */
  async #findAgent(link: Link | undefined, agent: string): Promise<unknown> {
    const { settings, places } = this.home;
    if (!link) return !((await attempt(() => this.terms.agents(agent).preflight())) instanceof NotInstalled);
    const [program] = ownAgent(settings, agent)?.command ?? [];
    const isShipped = program?.includes("/") && isInside(places.root, resolve(places.root, program));
    return !program || isShipped || link.ask({ type: "has", program });
  }

  isSilent(machine: string): boolean {
    return this.#silentMs(machine) > Math.min(SILENT_MS, this.#graceMs);
  }

  isLost(machine: string, id?: string): boolean {
    const link = this.#links.get(machine);
    const lease = id && link?.ledger.leases[id];
    const isAnother = lease && link?.hello && lease.instance !== link.hello.instance;
    const missingMs = this.home.nowMs() - (this.#missing.get(id ?? "") ?? Infinity);
    return Boolean(isAnother) || Math.max(this.#silentMs(machine), missingMs) > this.#graceMs;
  }

  /** Whether nothing more is to be expected of the lease. */
  isGone(id: string): boolean {
    const workspace = workspaceUnder(this.home, id);
    const task = workspace && taskOf(this.home.journal.state, workspace);
    const loan = workspace?.loan;
    if (!loan) return true;
    return task ? loan.seq < task.placedSeq : this.isLost(loan.machine, id);
  }

  send(shipment: Shipment): Promise<string[]> {
    const link = this.#linkTo(assertDefined(shipment.workspace.loan).machine);
    return link.inTurn(() => ship(link, shipment));
  }

  hasArrived(id: string): boolean {
    const { link, lease } = assertDefined(this.lease(id));
    if (lease.fault) throw new UserError(`On ${link.worker}: ${lease.fault}`);
    return lease.arrived === lease.epoch;
  }

  async takeIn(id: string): Promise<string[]> {
    const found = this.lease(id);
    if (!found) return [];
    const { link, lease } = found;
    if (lease.saved) await link.inTurn(() => takeInSaved(link, id));
    if (lease.fault) throw new UserError(`On ${link.worker}: ${lease.fault}`);
    return lease.foreign;
  }

  tearDown(lease: string): void {
    this.lease(lease)?.link.order({ type: "tear_down", lease });
  }

  tend(): void {
    const { journal, nowMs } = this.home;
    const lent = new Set([...journal.state.workspaces.values()].map(({ loan }) => loan?.lease));
    for (const link of this.#links.values())
      for (const [id, lease] of Object.entries(link.ledger.leases)) {
        if (lent.has(id) || lease.isRecalled) continue;
        lease.isRecalled = true;
        link.order({ type: "recall", lease: id });
      }
    if (nowMs() - this.#lookedAtMs < LOOK_MS) return;
    this.#lookedAtMs = nowMs();
    void this.#openLines().catch(() => {});
    this.#publish();
  }

  get isSettled(): boolean {
    return [...this.#links.values()].every(({ worker, line, ledger: { outbox, leases } }) => {
      const isWaitedFor = line?.fault === null || this.home.nowMs() - this.#startedAtMs < HELLO_MS;
      const isReturning = !this.isSilent(worker) && Object.values(leases).some(({ isRecalled }) => isRecalled);
      return !isWaitedFor || (outbox.length === 0 && !isReturning);
    });
  }

  lease(id: string): { link: Link; lease: Lease } | undefined {
    for (const link of this.#links.values()) {
      const lease = link.ledger.leases[id];
      if (lease) return { link, lease };
    }
    return undefined;
  }

  /** Undefined for one of this machine's. */
  terminal(id: string): RemoteTerminal | undefined {
    const link = this.#links.get(this.home.journal.state.terminals.get(id)?.machine ?? "");
    if (!link) return undefined;
    for (const [name, lease] of Object.entries(link.ledger.leases)) {
      const terminal = lease.terminals[id];
      if (terminal) return { link, lease, terminal, address: { lease: name, terminal: id } };
    }
    return undefined;
  }

  /** The open terminal of the agent that has this mailbox. */
  terminalWith(conversation: string): RemoteTerminal | undefined {
    const { conversations, terminals } = this.home.journal.state;
    const owner = conversations.get(conversation);
    const terminal = owner && ownedBy(terminals, owner).find((each) => each.owner === conversation);
    return terminal && this.terminal(terminal.id);
  }

  async waitFor(holds: () => boolean, mostMs: number): Promise<void> {
    for (const untilMs = this.home.nowMs() + mostMs; !holds() && this.home.nowMs() < untilMs; ) await sleep(20);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#publish();
    for (const link of this.#links.values()) link.close();
    await Promise.all([...this.#lines.values()].map(({ line }) => line.close()));
  }

  get #graceMs(): number {
    return this.home.settings.fleet_grace_seconds * 1000;
  }

  /** None counts from before home itself could hear. */
  #silentMs(machine: string): number {
    const { nowMs, journal } = this.home;
    const { heardAtMs = 0, listensSinceMs = 0 } = this.#links.get(machine) ?? {};
    return nowMs() - Math.max(heardAtMs, listensSinceMs, this.#startedAtMs, journal.state.wokeAtMs);
  }

  /** Workers may be invited and revoked while a run is going. */
  async #openLines(): Promise<void> {
    const wanted = await this.terms.lines();
    for (const [key, { line }] of this.#lines) {
      if (wanted.some((each) => each.key === key)) continue;
      this.#lines.delete(key);
      for (const link of this.#links.values()) if (link.line === line) link.line = undefined;
      void line.close();
    }
    for (const { key, worker, open } of wanted) {
      if (this.#lines.has(key) || this.#isClosed) continue;
      const line = open();
      this.#lines.set(key, { line, worker });
      line.listen(HELLO, (said) => this.#hear(helloSchema.safeParse(said).data, worker));
      line.onUp(() => {
        for (const link of this.#links.values()) if (link.line === line) link.listensSinceMs = this.home.nowMs();
        line.tell(ROLL_CALL, {});
      });
      for (const link of this.#links.values()) this.#connect(link);
    }
  }

  #linkTo(worker: string): Link {
    const link = this.#links.get(worker) ?? new Link(worker, this.home);
    this.#links.set(worker, link);
    this.#connect(link);
    return link;
  }

  #connect(link: Link): void {
    const line = link.line
      ? undefined
      : [...this.#lines.values()].find(({ worker = link.worker }) => worker === link.worker)?.line;
    if (!line) return;
    link.line = line;
    line.receive({ worker: link.worker, home: this.home.id }, (batch) => hearReports(link, batch));
    void link.flush();
  }

  #hear(hello: Hello | undefined, only: string | undefined): void {
    if (!hello || hello.name === THIS_MACHINE || hello.name !== (only ?? hello.name) || this.#isClosed) return;
    const link = this.#linkTo(hello.name);
    const { ledger } = link;
    const standing = ({ load: _, isBusy: __, leases: ___, ...rest }: Partial<Hello> = {}) => JSON.stringify(rest);
    const isNews = this.isSilent(hello.name) || standing(link.hello) !== standing(hello);
    Object.assign(link, { hello, heardAtMs: this.home.nowMs() });
    if (ledger.instance !== hello.instance)
      Object.assign(ledger, { instance: hello.instance, commits: [], large: [], heard: 0 });

    const held = hello.leases[this.home.id] ?? [];
    const mayBeComing = hello.isBusy || ledger.outbox.length > 0;
    for (const [id, lease] of Object.entries(ledger.leases)) {
      if (held.includes(id) || mayBeComing) this.#missing.delete(id);
      else if (!this.#missing.has(id)) this.#missing.set(id, this.home.nowMs());
      else if (lease.isRecalled && this.isLost(hello.name, id)) {
        // Its last reports may still be queued. The answer to another recall comes after them, and ends it.
        this.#missing.delete(id);
        link.order({ type: "recall", lease: id });
      }
    }
    if (isNews) this.home.wake();
  }

  /** For the panel and the browser. */
  #publish(): void {
    const { settings, places, nowMs } = this.home;
    const workers = [...this.#links.values()].map(({ worker, hello, heardAtMs }) =>
      standingOf(worker, hello, hello ? Date.now() - (nowMs() - heardAtMs) : null, this.isSilent(worker)),
    );
    const here = {
      name: THIS_MACHINE,
      state: "ready" as const,
      slots: settings.max_parallel,
      tags: settings.fleet_tags,
      load: this.terms.load(),
      heardAtMs: Date.now(),
      agents: null,
      versions: {},
      remark: null,
    };
    attempt(() =>
      writePrivate(ownFiles(places.root).workers, JSON.stringify(settings.fleet_local ? [here, ...workers] : workers)),
    );
  }
}

export interface RemoteTerminal {
  link: Link;
  lease: Lease;
  terminal: Lease["terminals"][string];
  address: { lease: string; terminal: string };
}
