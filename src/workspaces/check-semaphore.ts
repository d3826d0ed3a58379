import { sameScope } from "../core/queries.ts";
import { checkSlotsOf } from "../core/slots.ts";
import type { Job } from "../ports/job.ts";
import type { Services } from "./services.ts";
import type { Terminals } from "./terminals.ts";

interface Waiter {
  job: Job;
  owner: string;
  /** Nothing lands while the landed branch itself is checked, so that goes first. */
  urgent: boolean;
}

/** Keeps to `max_parallel_checks`. A check that has its turn waits for nothing but its own program. */
export class CheckSemaphore {
  readonly #waiting: Waiter[] = [];
  readonly #running = new Set<Waiter>();

  constructor(
    private readonly services: Services,
    private readonly terminals: Terminals,
  ) {}

  get slots(): number {
    const { settings, world } = this.services;
    return checkSlotsOf(settings.max_parallel_checks, world.cores);
  }

  /** Waits for this check's turn, unless its terminal is there already. Returns the way to give the turn back. */
  async enter(waiter: Waiter): Promise<() => void> {
    const { job, owner } = waiter;
    if (this.slots === Infinity) return () => {};
    const terminal = this.terminals.find(job.scope, owner);
    // One that was lost is launched again, and its turn may have gone to another.
    if (terminal && this.terminals.endOf(terminal)?.type !== "lost") this.#running.add(waiter);
    else await this.#awaitTurn(waiter);
    return () => {
      this.#running.delete(waiter);
      job.wake();
    };
  }

  async #awaitTurn(waiter: Waiter): Promise<void> {
    const { job, owner } = waiter;
    const line = this.#waiting;
    line.splice(waiter.urgent ? line.findLastIndex(({ urgent }) => urgent) + 1 : line.length, 0, waiter);
    const leave = () => line.includes(waiter) && line.splice(line.indexOf(waiter), 1);
    const admitted = () => line.indexOf(waiter) < this.#free && leave() && this.#running.add(waiter);
    if (admitted()) return;
    try {
      job.record({ type: "check_waiting", owner, waiting: true });
      await job.until(admitted);
    } finally {
      leave();
      job.record({ type: "check_waiting", owner, waiting: false });
    }
  }

  /**
   * A check that no job watches, as after a restart, counts too. Nobody may come to close it, so it counts only while
   * it runs and is not overdue.
   */
  get #free(): number {
    const { settings, world } = this.services;
    const running = [...this.#running];
    const limitMs = settings.verify_timeout * 1000 || Infinity;
    const unwatched = this.terminals.all.filter(
      (terminal) =>
        terminal.role === "check" &&
        !running.some(({ job, owner }) => owner === terminal.owner && sameScope(job.scope, terminal)) &&
        !this.terminals.endOf(terminal) &&
        world.clock.nowMs() - terminal.plannedAtMs < limitMs,
    );
    return this.slots - running.length - unwatched.length;
  }
}
