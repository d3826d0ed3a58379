import { setImmediate as drain } from "node:timers/promises";

const MAX_TIMERS_AT_ONCE = 2000;

/** A small seeded generator, so that a seed names one run for good. */
export function randomFrom(seed) {
  let state = seed + 0x9e3779b9;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x45d9f3b);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
  const below = (n) => Math.floor(next() * n);
  return { chance: (p) => next() < p, below, pick: (choices) => choices[below(choices.length)] };
}

/** A clock that jumps from one timer to the next. */
export class Time {
  now = 1_000_000;
  #timers = [];

  after(delayMs, callback) {
    const timer = { at: this.now + delayMs, callback };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
    return () => {
      timer.callback = null;
    };
  }

  sleep(delayMs) {
    return new Promise((resolve) => this.after(delayMs, resolve));
  }

  /** The machine sleeps: the time of day moves on, and every timer waits. */
  suspend(forMs) {
    this.now += forMs;
    for (const timer of this.#timers) timer.at += forMs;
  }

  async runUntil(done, limitMs) {
    const deadline = this.now + limitMs;
    let atOnce = 0;
    for (await drain(); !done(); await drain()) {
      let timer = this.#timers.shift();
      while (timer && !timer.callback) timer = this.#timers.shift();
      if (!timer || timer.at > deadline) throw new Error("the run never ended");
      atOnce = timer.at === this.now ? atOnce + 1 : 0;
      if (atOnce > MAX_TIMERS_AT_ONCE) throw new Error("the run spins without time passing");
      this.now = timer.at;
      timer.callback();
    }
  }
}
