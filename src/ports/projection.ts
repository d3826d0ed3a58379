import type { Event } from "../core/events.ts";
import type { State } from "../core/state.ts";

/** Something that follows from the journal and never feeds back into it, such as a log file or a notification. */
export interface Projection {
  /** Names its cursor, and it in a complaint. */
  name: string;
  /** After a crash, an effect that may or may not have happened is done again, or is dropped. */
  delivery: "at least once" | "at most once";
  /**
   * Hears each event in order, with the state just after it. The state moves on, so the effect that it returns
   * must already hold whatever it needs from there. Effects run one at a time, in order, and hold up no task.
   */
  hear(event: Event, state: State): Effect | undefined;
  /** For one whose effects go on in the background: finishes them, as far as it can. */
  settle?(): Promise<void>;
}

export type Effect = () => void | Promise<void>;
