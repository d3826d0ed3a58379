import type { EventBody, NewEvent, Scope } from "../core/events.ts";
import type { State } from "../core/state.ts";

/** The journal as its one writer sees it. */
export interface JournalWriter {
  readonly state: State;
  /** Appends all of the events or none, and folds them into `state` before it returns. */
  append(events: NewEvent[]): void;
}

/** A piece of work that the controller runs in the background: a step, a base sync, a command or a clean-up. */
export interface Job {
  readonly scope: Scope;
  /** The step's key, or a name for other work. */
  readonly key: string;
  /** Appends events about this job's plan and task. */
  record(...bodies: EventBody[]): void;
  /** Waits until the probe gives a value. The controller asks it on each tick. Throws when the job is stopped. */
  until<T>(probe: () => T | null | undefined | false): Promise<T>;
  /** Has every probe asked again soon. Recording an event does that by itself. */
  wake(): void;
  /** See `StepContext.once`. Outside a step the value is not kept. */
  once<T>(name: string, effect: () => Promise<T>): Promise<T>;
}
