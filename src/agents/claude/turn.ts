import type { Signal } from "../../ports/signal.ts";
import type { Activity } from "./user-files.ts";

const LOOK_MS = 100;
/** The status line runs 300 ms after the last change. One that comes much sooner was made before the last call. */
const FRESH_COST_MS = 200;
/** It does not run at all under a menu, or where an organisation's policy replaces it. */
const COST_PATIENCE_MS = 3000;
/** A menu that opens later than this is one that the person has opened. */
const OWN_MENU_MS = 5000;

/**
 * Decides when the interface's turn has really changed state, which its hooks alone do not tell. None fires when a
 * dialog is answered. `Stop` comes before the last call's cost, and also when a queued message or another `Stop` hook
 * is about to keep the turn going.
 */
export class ClaudeTurn {
  readonly #signal: (signal: Signal) => void;
  readonly #activity: () => Activity | undefined;
  #dialog: { seenOpen: boolean } | null = null;
  #end: { at: number; costIsIn: boolean; outcome(): Signal } | null = null;
  #timer: NodeJS.Timeout | undefined;

  constructor(signal: (signal: Signal) => void, activity: () => Activity | undefined) {
    this.#signal = signal;
    this.#activity = activity;
  }

  works(): void {
    // Another tool or a subagent can finish while a dialog is still open.
    if (this.#dialog && this.#activity()?.status === "waiting") {
      this.#dialog.seenOpen = true;
      return;
    }
    this.#reset();
    this.#signal({ type: "working" });
  }

  /** Its last dialog has been answered by a hook, which the interface has yet to show. */
  answered(): void {
    this.#dialog = null;
    this.works();
  }

  asks(waiting: Signal): void {
    this.#reset();
    const dialog = { seenOpen: false };
    const askedAtMs = Date.now();
    this.#dialog = dialog;
    this.#signal(waiting);
    this.#timer = setInterval(() => {
      const activity = this.#activity();
      if (activity?.status === "waiting") dialog.seenOpen = true;
      // A quick answer opens and closes it between two looks.
      else if (activity?.status === "busy" && (dialog.seenOpen || activity.sinceMs > askedAtMs)) this.works();
    }, LOOK_MS * 3);
  }

  /** Signals the outcome once the interface is at rest and the cost is in, unless the turn goes on first. */
  ends(outcome: () => Signal): void {
    this.#reset();
    const end = { at: performance.now(), costIsIn: false, outcome };
    this.#end = end;
    this.#timer = setInterval(() => {
      const costed = end.costIsIn || performance.now() - end.at > COST_PATIENCE_MS;
      if (costed && this.#activity()?.status !== "busy") this.close();
    }, LOOK_MS);
  }

  /** For a turn that has just ended: the interface is idle for a moment before it opens a menu by itself. */
  ifMenuOpens(act: () => void): void {
    this.#reset();
    const untilMs = performance.now() + OWN_MENU_MS;
    this.#timer = setInterval(() => {
      const open = this.#activity()?.status === "waiting";
      if (open || performance.now() > untilMs) this.#reset();
      if (open) act();
    }, LOOK_MS).unref();
  }

  costWasRead(): void {
    if (this.#end && performance.now() - this.#end.at > FRESH_COST_MS) this.#end.costIsIn = true;
  }

  /** Signals any outcome that is still held back. */
  close(): void {
    const end = this.#end;
    this.#reset();
    if (end) this.#signal(end.outcome());
  }

  #reset(): void {
    clearInterval(this.#timer);
    this.#dialog = null;
    this.#end = null;
  }
}
