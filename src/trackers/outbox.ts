import { join } from "node:path";
import * as z from "zod";
import { ownFiles } from "../config/places.ts";
import { messageOf } from "../core/errors.ts";
import { STATUSES } from "../core/task.ts";
import type { Tracker } from "../ports/tracker.ts";
import { disk } from "../system/disk.ts";
import { jsonIn } from "../system/json.ts";
import { type OutboxItem, outboxItemShape } from "./outbox-item.ts";
import { failureText, isStillOwed, Undelivered } from "./undelivered.ts";

const SUFFIX = ".outbox.json";
const FIRST_DELAY_MS = 2000;
const LONGEST_DELAY_MS = 120_000;

const ref = z.string();
const stored = z.object({
  /** The last event that has been turned into duties. */
  seq: z.number(),
  /** By ref: where it was last said to be, and the key of its last comment. */
  told: z.record(
    ref,
    z.object({ status: z.enum(STATUSES), key: ref.optional(), stage: ref.optional(), refused: z.boolean().optional() }),
  ),
  owed: z.array(outboxItemShape),
});

const fileOf = (root: string, tracker: string): string => join(ownFiles(root).cursors, tracker + SUFFIX);

export const readOutbox = (root: string, tracker: string): z.output<typeof stored> =>
  stored.safeParse(jsonIn(disk.read(fileOf(root, tracker)) ?? "")).data ?? { seq: 0, told: {}, owed: [] };

/** The names of those that have yet to be told something. */
export const trackersOwed = (root: string): string[] =>
  disk
    .list(ownFiles(root).cursors)
    .flatMap((file) => (file.endsWith(SUFFIX) ? file.slice(0, -SUFFIX.length) : []))
    .filter((tracker) => readOutbox(root, tracker).owed.length > 0);

export interface Around {
  root: string;
  redact(text: string): string;
  complain(text: string): void;
}

/** What one tracker has yet to be told. It is kept in a file, and tried until it arrives or is refused. */
export class TrackerOutbox {
  readonly state: z.output<typeof stored>;
  #work: Promise<void> | null = null;
  #timer: NodeJS.Timeout | undefined;
  #delayMs = FIRST_DELAY_MS;
  #settling = false;
  readonly #complaints = new Set<string>();
  readonly #undelivered: Undelivered;

  constructor(
    private readonly tracker: Tracker,
    private readonly around: Around,
  ) {
    this.state = readOutbox(around.root, tracker.name);
    this.#undelivered = new Undelivered(around.root);
  }

  /** A card goes straight to its latest column, and a closing that was refused before that is out of date. */
  add(duties: OutboxItem[]): void {
    const moved = new Set(duties.flatMap((duty) => (duty.type === "move" ? duty.ref : [])));
    const { state } = this;
    state.owed = [...state.owed.filter((duty) => duty.type !== "move" || !moved.has(duty.ref)), ...duties];
    this.#save();
    for (const ref of moved) this.#undelivered.forget(this.tracker.name, { type: "close", ref });
  }

  /** Sets about what is owed, unless the tracker is being left alone for a while. */
  send(): void {
    if (!this.#timer) this.#start();
  }

  /** One last try. What is still owed then waits for the next holder of the lock. */
  async settle(): Promise<void> {
    if (this.#settling) return void (await this.#work);
    this.#settling = true;
    clearTimeout(this.#timer);
    this.#start();
    await this.#work;
  }

  #start(): void {
    this.#timer = undefined;
    if (this.state.owed.length === 0) return;
    this.#work ??= this.#deliver()
      .catch((error: unknown) => this.#say(`${this.tracker.name}: ${messageOf(error)}`))
      .finally(() => {
        this.#work = null;
      });
  }

  async #deliver(): Promise<void> {
    // One repository's refusal must not hold up another's issues, but one issue's duties keep their order.
    const held = new Set<string>();
    const next = () => this.state.owed.find((duty) => !held.has(duty.ref));
    let waitMs = 0;
    for (let duty = next(); duty; duty = next()) {
      const failure = await this.#undelivered.attempt(this.tracker, duty, this.around.redact);
      if (failure) {
        this.#undelivered.keep(failure);
        // An outage or a bad token is said once, and not for each card.
        this.#say(failureText(failure), isStillOwed(failure) ? failure.reason : undefined);
        if (isStillOwed(failure)) held.add(duty.ref);
        waitMs = failure.waitMs;
        if (failure.kind === "outage" || held.size >= 3) break;
        if (isStillOwed(failure)) continue;
      }
      this.state.owed = this.state.owed.filter((other) => other !== duty);
      this.#save();
    }
    this.#delayMs = held.size > 0 ? this.#delayMs : FIRST_DELAY_MS;
    if (held.size === 0 || this.#settling) return;
    this.#timer = setTimeout(() => this.#start(), Math.max(waitMs, this.#delayMs)).unref();
    this.#delayMs = Math.min(2 * this.#delayMs, LONGEST_DELAY_MS);
  }

  #say(text: string, cause = text): void {
    if (!this.#complaints.has(cause)) this.around.complain(text);
    this.#complaints.add(cause);
  }

  #save(): void {
    disk.write(fileOf(this.around.root, this.tracker.name), JSON.stringify(this.state));
  }
}
