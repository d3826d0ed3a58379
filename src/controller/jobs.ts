import { Stopped } from "../core/errors.ts";
import { type Scope, scoped } from "../core/events.ts";
import { sameScope, taskOf } from "../core/queries.ts";
import type { Job, JournalWriter } from "../ports/job.ts";

interface RunningJob {
  scope: Scope;
  wanted(): boolean;
  stopped: boolean;
  /** One for each `until` that it is inside. */
  waits: Set<{ probe(): unknown; resolve(value: unknown): void; reject(error: unknown): void }>;
}

const idOf = (scope: Scope, key: string) => JSON.stringify([scope.plan, scope.generation, scope.task, key]);

/** The controller's background work. A job runs freely until it waits, and from then on moves only in a tick. */
export class Jobs {
  readonly #entries = new Map<string, RunningJob>();
  #crash: { error: unknown } | null = null;

  constructor(
    private readonly journal: JournalWriter,
    private readonly ring: () => void,
  ) {}

  /** Does nothing if this scope already has a job with this key. The job is stopped once `wanted` is false. */
  ensure(scope: Scope, key: string, body: (job: Job) => Promise<void>, wanted = () => true): void {
    const id = idOf(scope, key);
    if (this.#entries.has(id)) return;
    const entry: RunningJob = { scope, wanted, stopped: false, waits: new Set() };
    this.#entries.set(id, entry);
    body(this.#jobFor(entry, key))
      .catch((error: unknown) => {
        if (!(error instanceof Stopped)) this.#crash ??= { error };
      })
      .finally(() => {
        this.#entries.delete(id);
        this.ring();
      });
  }

  /** Asks each waiting job's probe. Throws what a job let escape: a bug, or a journal that cannot be written. */
  poll(): void {
    if (this.#crash) throw this.#crash.error;
    for (const entry of this.#entries.values())
      for (const wait of [...entry.waits]) {
        try {
          if (entry.stopped || !entry.wanted()) throw new Stopped();
          const value = wait.probe();
          if (!value) continue;
          wait.resolve(value);
        } catch (error) {
          wait.reject(error);
        }
        entry.waits.delete(wait);
      }
  }

  /** Each job ends at its next wait, so an effect under way is finished and recorded first. */
  stopAll(): void {
    for (const entry of this.#entries.values()) entry.stopped = true;
    this.ring();
  }

  /** Whether this scope has any job, or the one with this key. */
  has(scope: Scope, key?: string): boolean {
    if (key !== undefined) return this.#entries.has(idOf(scope, key));
    return [...this.#entries.values()].some((entry) => sameScope(entry.scope, scope));
  }

  get none(): boolean {
    return this.#entries.size === 0 && !this.#crash;
  }

  get allWaiting(): boolean {
    return [...this.#entries.values()].every(({ waits }) => waits.size > 0) && !this.#crash;
  }

  #jobFor(entry: RunningJob, key: string): Job {
    const { journal, ring } = this;
    const { scope } = entry;
    const job: Job = {
      scope,
      key,
      wake: ring,
      record: (...bodies) => journal.append(scoped(scope, ...bodies)),
      until: (probe) =>
        new Promise((resolve, reject) => {
          entry.waits.add({ probe, resolve: resolve as (value: unknown) => void, reject });
          ring();
        }),
      async once<T>(name: string, effect: () => Promise<T>) {
        const notes = taskOf(journal.state, scope)?.execution?.steps.get(key)?.notes;
        if (notes?.has(name)) return notes.get(name) as T;
        const value = await effect();
        if (notes) job.record({ type: "step_noted", key, name, value });
        return value;
      },
    };
    return job;
  }
}
