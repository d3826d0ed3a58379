import { priced } from "../config/prices.ts";
import { disk } from "../system/disk.ts";
import type { Allowance } from "./allowance.ts";
import { parseSignal } from "./signal-line.ts";

/** What one agent has signalled that it spent, beyond what an allowance has counted. */
export class Tab {
  usd = 0;
  calls = 0;
  #offset: number;

  constructor(
    readonly spender: Allowance["spenders"][number],
    private readonly prices: Allowance["prices"],
  ) {
    this.#offset = spender.offset;
  }

  catchUp(): void {
    for (const { text, end } of disk.readLines(this.spender.signals, this.#offset)) {
      this.#offset = end;
      const signal = parseSignal(text);
      if (signal?.type !== "usage") continue;
      this.usd += priced(signal, this.prices, this.spender.model).costUsd ?? 0;
      this.calls += signal.calls ?? 1;
    }
  }
}
