import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "../core/errors.ts";
import type { Event } from "../core/events.ts";
import { evolve } from "../core/fold/index.ts";
import type { State } from "../core/state.ts";
import type { Journal } from "../journal/journal.ts";
import type { Effect, Projection } from "../ports/projection.ts";
import { disk } from "../system/disk.ts";

const MAX_LAG = 500;

/** Feeds one projection from the journal, and remembers in a file how far it has got. */
export class Projector {
  readonly #cursorFile: string;
  #due: Effect[] = [];
  #heardSeq: number;
  #savedSeq: number;
  #work: Promise<void> = Promise.resolve();
  #complained = false;

  /** A projection with no cursor yet starts at the present. `complain` hears of its first failure. */
  constructor(
    private readonly projection: Projection,
    journal: Journal,
    cursors: string,
    private readonly complain: (text: string) => void,
  ) {
    this.#cursorFile = join(cursors, projection.name);
    const saved = Number.parseInt(disk.read(this.#cursorFile) ?? "", 10);
    this.#heardSeq = Number.isNaN(saved) ? journal.state.seq : Math.min(saved, journal.state.seq);
    this.#savedSeq = saved;
    this.#save(this.#heardSeq);
    if (this.#heardSeq < journal.state.seq) this.#catchUp(journal);
    journal.listen((event) => this.#hear(event, journal.state));
  }

  /** Resolves once every effect so far is done. */
  async drain(): Promise<void> {
    await this.#work;
    this.#save(this.#heardSeq);
    await this.projection.settle?.();
  }

  /** What a killed controller left unheard needs the state of its own moment, so the fold is made again. */
  #catchUp(journal: Journal): void {
    const state = journal.stateAt(this.#heardSeq);
    for (const event of journal.eventsAfter(state.seq)) this.#hear(event, evolve(state, event));
  }

  #hear(event: Event, state: State): void {
    this.#heardSeq = event.seq;
    let effect: Effect | undefined;
    try {
      effect = this.projection.hear(event, state);
    } catch (error) {
      effect = () => Promise.reject(error);
    }
    if (effect && this.#due.push(effect) === 1) this.#work = this.#work.then(() => this.#runDue());
  }

  async #runDue(): Promise<void> {
    await nextTurn();
    const effects = this.#due;
    const seq = this.#heardSeq;
    this.#due = [];
    if (this.projection.delivery === "at most once") this.#save(seq);
    for (const effect of effects) {
      try {
        await effect();
      } catch (error) {
        this.#fail(error);
      }
    }
    // What is delivered again after a crash is recognised, so the cursor may lag.
    if (this.projection.delivery === "at least once" && seq - this.#savedSeq >= MAX_LAG) this.#save(seq);
  }

  #save(seq: number): void {
    if (seq === this.#savedSeq) return;
    this.#savedSeq = seq;
    try {
      disk.write(this.#cursorFile, String(seq));
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    if (!this.#complained) this.complain(`${this.projection.name}: ${messageOf(error)}. The run goes on.`);
    this.#complained = true;
  }
}
