import { setTimeout as sleep } from "node:timers/promises";
import type { Bridge } from "../../ports/adapter.ts";
import type { Spend } from "../../ports/signal.ts";
import type { Preset } from "./preset.ts";
import type { AcpUsage, Update } from "./shapes.ts";

const COUNTS = ["input_tokens", "cached_tokens", "output_tokens", "calls"] as const;
/** An agent may answer a prompt before its ledger has the last call. */
const LEDGER_WAIT = { tries: 20, ms: 50 };

/** Signals what one session spends, from wherever its preset says that the tokens are. */
export class AcpSpending {
  /** The ledger's calls, and their sum for each model. The bridge remembers how much of that it has signalled. */
  readonly #calls = new Set<string>();
  readonly #totals = new Map<string | undefined, Spend>();
  readonly #readers = new Map<string, () => void>();
  #outputInLedger = 0;
  #outputAtTurnStart = 0;
  #answered: Spend = {};
  #hasCost = false;
  #hasCounted = false;

  constructor(
    private readonly bridge: Bridge,
    private readonly preset: Preset,
    private readonly session: string,
  ) {}

  /** False if nothing is known of what any turn has cost. */
  get hasCounted(): boolean {
    return this.#hasCounted;
  }

  /** Takes in the ledger's new calls. Those that a killed launch left unsignalled are among them. */
  read(): void {
    for (const file of this.preset.ledger?.files(this.session) ?? []) {
      if (this.#readers.has(file)) continue;
      const read = this.bridge.follow(file, (line) => this.#takeLine(line));
      this.#readers.set(file, read);
    }
    for (const read of this.#readers.values()) read();
  }

  beginTurn(): void {
    this.read();
    this.#outputAtTurnStart = this.#outputInLedger;
  }

  take(update: Update): void {
    if (update.sessionUpdate === "usage_update") {
      this.read();
      if (!update.cost || this.preset.ledger) return;
      // A cost of 0 is what an agent says of a model whose price it does not know.
      this.#hasCost ||= update.cost.amount > 0;
      this.#hasCounted ||= this.#hasCost;
      if (this.#hasCost) this.bridge.meter(`cost of ${this.session}`, { cost_usd: update.cost.amount });
    } else if ("_meta" in update && update._meta && this.preset.tokens === "chunk") {
      this.#signal({ ...this.#spendOf(update._meta.usage), calls: 1 });
    }
  }

  /** The model has asked for tools, which it takes a call to do. Only so are the calls of some agents known. */
  noteCall(): void {
    if (this.preset.ledger) this.read();
    else if (this.preset.tokens !== "chunk") this.bridge.signal({ type: "usage", calls: 1, model: "" });
  }

  async endTurn(usage: AcpUsage | undefined): Promise<void> {
    const { tokens, ledger } = this.preset;
    const told = usage && (tokens === "turn" || tokens === "total") ? this.#spendOf(usage) : {};
    const spent = tokens === "total" ? sum(told, this.#answered, -1) : told;
    if (usage) this.#answered = told;
    this.read();
    const inLedger = () => this.#outputInLedger - this.#outputAtTurnStart;
    for (let left = ledger ? LEDGER_WAIT.tries : 0; left > 0 && inLedger() < (spent.output_tokens ?? 0); left--) {
      await sleep(LEDGER_WAIT.ms);
      this.read();
    }
    // A release that keeps its ledger elsewhere is still counted.
    if (this.#calls.size === 0 && COUNTS.some((key) => spent[key])) this.#signal({ ...spent, calls: 1 });
  }

  #takeLine(line: unknown): void {
    const call = this.preset.ledger?.callIn(line);
    if (!call || this.#calls.has(call.id)) return;
    const { id, model } = call;
    this.#calls.add(id);
    this.#hasCounted = true;
    this.#outputInLedger += call.output_tokens ?? 0;
    this.#totals.set(model, sum(this.#totals.get(model) ?? {}, { ...call, calls: 1 }));
    // Only once the file is read to its end: a part of its history would move the bridge's mark back.
    queueMicrotask(() => this.bridge.meter(`${model} in ${this.session}`, { ...this.#totals.get(model), model }));
  }

  #spendOf({ inputTokens, cachedReadTokens, outputTokens, thoughtTokens }: AcpUsage): Spend {
    return {
      // Most agents count the cached tokens among the input. Where those are more, this one does not.
      input_tokens: inputTokens - (cachedReadTokens > inputTokens ? 0 : cachedReadTokens),
      cached_tokens: cachedReadTokens,
      output_tokens: outputTokens + (this.preset.countsThoughtsApart ? thoughtTokens : 0),
    };
  }

  #signal(spend: Spend): void {
    this.#hasCounted = true;
    this.bridge.signal({ type: "usage", ...spend, ...(this.#hasCost && { cost_usd: 0 }) });
  }
}

const sum = (one: Spend, other: Spend, sign = 1): Spend =>
  Object.fromEntries(COUNTS.map((key) => [key, Math.max(0, (one[key] ?? 0) + sign * (other[key] ?? 0))]));
