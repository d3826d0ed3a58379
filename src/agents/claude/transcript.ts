import { join } from "node:path";
import * as z from "zod";
import type { Bridge } from "../../ports/adapter.ts";
import { disk } from "../../system/disk.ts";
import { optional } from "../lenient.ts";
import { type QuotaLine, quota } from "./shapes.ts";
import { beyond, callTokens, larger, NO_TOKENS, plus, sessionTokens, type Tokens } from "./tokens.ts";

/** The model of a reply that Claude Code wrote itself, as when it continues a turn that was cut short. */
const OWN_WORDS = "<synthetic>";

const lineSchema = z.object({
  message: optional(z.object({ id: z.string(), model: optional(z.string()), usage: callTokens })),
  isApiErrorMessage: optional(z.boolean()),
  quotaLimits: quota,
  // These two are on the line written as the program exits.
  totalCostUSD: optional(z.number()),
  modelUsage: optional(sessionTokens),
});

/**
 * Meters one session's tokens and model calls from its transcript and its subagents'. They lack side calls, and the output of a call
 * whose tool began early, so Claude Code's own total corrects them whenever it is told.
 */
export class Transcript {
  /** As the latest failed call reported it. */
  quota: QuotaLine;
  readonly #bridge: Bridge;
  readonly #file: string;
  readonly #onCost: (usd: number) => void;
  readonly #mainModel: () => string | undefined;
  readonly #readers = new Map<string, () => void>();
  /** By message id: each block of a reply has a line of its own, which repeats the usage. */
  readonly #calls = new Map<string, Tokens>();
  #listed = NO_TOKENS;
  #told = NO_TOKENS;
  /** What earlier launches used beyond their lines. Null while those lines are being read. */
  #unlisted: Tokens | null = null;
  #model: string | undefined;

  constructor(bridge: Bridge, file: string, onCost: (usd: number) => void, mainModel: () => string | undefined) {
    this.#mainModel = mainModel;
    this.#bridge = bridge;
    this.#file = file;
    this.#onCost = onCost;
    this.catchUp();
    this.#unlisted = beyond(this.#told, this.#listed);
    this.#report();
  }

  /** Reads what has been written so far, by any new subagent too. */
  catchUp(): void {
    const folder = join(this.#file.replace(/\.jsonl$/, ""), "subagents");
    const subagents = disk.list(folder).filter((name) => name.endsWith(".jsonl"));
    for (const file of [this.#file, ...subagents.map((name) => join(folder, name))]) {
      const read = this.#readers.get(file) ?? this.#bridge.follow(file, (json) => this.#hear(json));
      this.#readers.set(file, read);
      read();
    }
  }

  totalIs(total: Tokens): void {
    this.#told = larger(this.#told, total);
    this.#report();
  }

  #hear(json: unknown): void {
    const line = lineSchema.safeParse(json).data;
    if (line?.modelUsage) this.totalIs(line.modelUsage);
    if (line?.totalCostUSD !== undefined && this.#unlisted) this.#onCost(line.totalCostUSD);
    if (line?.isApiErrorMessage) this.quota = line.quotaLimits;
    else if (line?.message && line.message.model !== OWN_WORDS) {
      const { id, model, usage } = line.message;
      const before = this.#calls.get(id) ?? NO_TOKENS;
      this.#listed = plus(this.#listed, beyond(usage, before));
      this.#calls.set(id, larger(usage, before));
      this.#model = model;
      this.#report();
    }
  }

  #report(): void {
    if (!this.#unlisted) return;
    const total = larger(plus(this.#listed, this.#unlisted), this.#told);
    const model = this.#mainModel() ?? this.#model;
    this.#bridge.meter(`tokens ${this.#file}`, { ...total, calls: this.#calls.size, cost_usd: 0, model });
  }
}
