import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { mailboxIn } from "../../agents/mailbox.ts";
import { ownFiles } from "../../config/places.ts";
import { assertDefined, messageOf } from "../../core/errors.ts";
import { takeLock } from "../../journal/lock.ts";
import { disk, writePrivate } from "../../system/disk.ts";
import { readJson } from "../../system/json.ts";
import type { Hello, WorkerQuestion } from "../protocol.ts";
import { after, askSubject, dialect, HELLO, HELLO_MS, ordersSchema, questionSchema, ROLL_CALL } from "../protocol.ts";
import { ownProgram, post } from "./launch.ts";
import { obey } from "./orders.ts";
import type { Station } from "./outpost.ts";
import { Outpost } from "./outpost.ts";
import { release } from "./release.ts";
import type { Replica } from "./replica.ts";
import { Screens } from "./screens.ts";

const LOOK_MS = 50;
const SURVEY_MS = 5000;

const recordSchema = z.object({
  instance: z.string().default(() => randomUUID().slice(0, 8)),
  draining: z.boolean().default(false),
  /** The number of the last report, and by home that of the last order. */
  reported: z.number().default(0),
  obeyed: z.record(z.string(), z.number()).default({}),
});

export interface WorkerTerms extends Omit<Station, "instance" | "nextNumber"> {
  slots: number;
  tags: string[];
  versions(): Hello["versions"];
  load(): Hello["load"];
}

/** One machine of the fleet. Its agents live in tmux, and outlive this process, which finds them again by its files. */
export class Worker {
  readonly #record: z.output<typeof recordSchema>;
  readonly #station: Station;
  readonly #outposts = new Map<string, Outpost>();
  readonly #screens = new Screens();
  readonly #looking = new Set<Replica>();
  readonly #locks: (() => void)[] = [];
  #timers: NodeJS.Timeout[] = [];
  #isBusy = false;
  #lastFault = "";

  constructor(private readonly terms: WorkerTerms) {
    this.#record = readJson(this.#file, recordSchema) ?? recordSchema.parse({});
    this.#save();
    const nextNumber = () => {
      this.#record.reported = after(this.#record.reported);
      this.#save();
      return this.#record.reported;
    };
    this.#station = { ...terms, instance: this.#record.instance, nextNumber };
    for (const home of disk.list(join(terms.folder, "homes"))) this.#outpostFor(home);
  }

  get instance(): string {
    return this.#record.instance;
  }

  start(): void {
    const { line, name } = this.terms;
    const greet = () => line.tell(HELLO, this.#hello());
    line.listen(ROLL_CALL, greet);
    line.listen(askSubject(name), (question) => this.#answer(questionSchema.parse(question)));
    line.onUp(greet);
    line.receive({ worker: name }, (message) => this.#take(message));
    this.#timers = [
      setInterval(greet, HELLO_MS),
      setInterval(() => this.#lookAround(), LOOK_MS),
      setInterval(() => this.#survey(), SURVEY_MS),
    ];
    greet();
    this.#survey();
  }

  /** The worker's agents go on running. */
  async stop(): Promise<void> {
    for (const timer of this.#timers) clearInterval(timer);
    await this.terms.line.close();
    while (this.#looking.size > 0) await sleep(LOOK_MS);
    for (const release of this.#locks) release();
  }

  get #file(): string {
    return join(this.terms.folder, "worker.json");
  }

  #save(): void {
    writePrivate(this.#file, JSON.stringify(this.#record));
  }

  #outpostFor(home: string): Outpost {
    const known = this.#outposts.get(home);
    if (known) return known;
    const outpost = new Outpost(this.#station, home);
    this.#outposts.set(home, outpost);
    this.#locks.push(takeLock(ownFiles(outpost.root).lock) ?? (() => {}));
    return outpost;
  }

  get #replicas(): Replica[] {
    return [...this.#outposts.values()].flatMap(({ replicas }) => [...replicas.values()]);
  }

  #hello(): Hello {
    const { name, slots, tags, versions, load } = this.terms;
    const { instance, draining } = this.#record;
    const byHome = <T>(of: (replicas: Replica[]) => T) =>
      Object.fromEntries([...this.#outposts].map(([home, { replicas }]) => [home, of([...replicas.values()])]));
    const hasAgent = ({ record }: Replica) =>
      Object.values(record.terminals).some(({ role, hasEnded }) => role !== "check" && !hasEnded);
    return {
      ...{
        name,
        dialect: dialect(),
        instance,
        slots,
        tags,
        draining,
        versions: versions(),
        load: load(),
        isBusy: this.#isBusy,
      },
      leases: byHome((replicas) => replicas.map(({ record }) => record.lease)),
      agents: byHome((replicas) => replicas.filter(hasAgent).length),
    };
  }

  async #take(message: unknown): Promise<void> {
    const { n, home, order, parcel } = ordersSchema.safeParse(message).data ?? {};
    if (!n || !home || !order)
      return this.terms.tell(
        `An order was not understood. This is whilly ${dialect()}: install the same on both machines.`,
      );
    // One that comes twice may have brought its parcel twice.
    if (n <= (this.#record.obeyed[home] ?? 0))
      return parcel ? this.terms.line.drop(this.terms.name, parcel) : undefined;
    this.#isBusy = true;
    try {
      await obey(this.#outpostFor(home), order, parcel);
      this.#record.obeyed[home] = n;
      this.#save();
    } finally {
      this.#isBusy = false;
      this.#lookAround();
    }
  }

  #lookAround(): void {
    if (this.terms.line.fault !== null) return;
    for (const replica of this.#replicas.filter((each) => !this.#looking.has(each))) {
      const { record, reporter } = replica;
      const look = () =>
        record.isRecalled && Object.keys(record.terminals).length === 0 ? release(replica) : reporter.look();
      this.#looking.add(replica);
      void replica
        .inTurn(() => replica.outpost.ready.then(look))
        .catch((error) => {
          const fault = `${record.folder} could not be reported: ${messageOf(error)}`;
          if (this.terms.line.fault === null && fault !== this.#lastFault) this.terms.tell(fault);
          this.#lastFault = fault;
          return sleep(10 * LOOK_MS);
        })
        .finally(() => this.#looking.delete(replica));
    }
  }

  /** A pane that is killed, or lost with the machine, leaves no word of it. */
  #survey(): void {
    for (const { host, replicas } of this.#outposts.values()) {
      const terminals = [...replicas.values()].flatMap(({ record }) => Object.entries(record.terminals));
      const ids = terminals.flatMap(([id, { isStarted, hasEnded, isClosing }]) =>
        isStarted && !hasEnded && !isClosing ? id : [],
      );
      if (ids.length > 0) host.survey(ids).catch(() => {});
    }
  }

  async #answer(question: WorkerQuestion): Promise<unknown> {
    if (question.type === "has") return ownProgram(question.program) !== null;
    if (question.type === "drain") {
      this.#record.draining = question.draining;
      this.#save();
    }
    if (!("terminal" in question)) return this.#hello();
    const replica = this.#replicas.find(({ record }) => Object.hasOwn(record.terminals, question.terminal));
    if (!replica) return null;
    if (question.type === "picture") return this.#screens.picture(replica, question);
    if (question.type === "type") return this.#screens.type(replica, question);
    if (question.type === "allow") {
      const { home } = assertDefined(
        replica.record.mailboxes[replica.record.terminals[question.terminal]?.mailbox ?? ""],
      );
      return post(replica, mailboxIn(home).allowance, question.text);
    }
    const { lastKeyAtMs, ...seen } = await replica.outpost.host.look(question.terminal);
    return { ...seen, quietMs: lastKeyAtMs && Date.now() - lastKeyAtMs };
  }
}
