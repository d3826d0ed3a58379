import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { ServiceError } from "../../core/errors.ts";
import type { HttpResponse } from "../../system/http.ts";

/** GitHub asks for few requests at once, and for a second between those that change something. */
const READS_AT_ONCE = 4;
const WRITE_GAP_MS = 1000;

/** What one host lets one token ask. GitHub may ban a client that goes on asking while it is limited. */
export class RateBudget {
  readonly #reads = pLimit(READS_AT_ONCE);
  readonly #writes = pLimit(1);
  #nextWriteAtMs = 0;
  #limit: { untilMs: number; message: string } | null = null;
  /** GraphQL and REST are counted apart. */
  readonly #budgets = new Map<string, { remaining: number; resetAtMs: number }>();

  read<T>(request: () => Promise<T>): Promise<T> {
    return this.#reads(request);
  }

  write<T>(request: () => Promise<T>): Promise<T> {
    return this.#writes(async () => {
      await sleep(Math.max(0, this.#nextWriteAtMs - performance.now()));
      return request().finally(() => {
        this.#nextWriteAtMs = performance.now() + WRITE_GAP_MS;
      });
    });
  }

  /** Throws while a rate limit holds. */
  check(): void {
    const leftMs = (this.#limit?.untilMs ?? 0) - performance.now();
    if (this.#limit && leftMs > 0) throw new ServiceError("outage", this.#limit.message, leftMs);
  }

  noteLimit({ message, waitMs }: ServiceError): void {
    if (waitMs > 0) this.#limit = { untilMs: performance.now() + waitMs, message };
  }

  noteBudget({ header }: HttpResponse): void {
    const remaining = Number(header("x-ratelimit-remaining"));
    const leftMs = Number(header("x-ratelimit-reset")) * 1000 - (Date.parse(header("date") ?? "") || Date.now());
    if (remaining >= 0 && leftMs > 0)
      this.#budgets.set(header("x-ratelimit-resource") ?? "", { remaining, resetAtMs: performance.now() + leftMs });
  }

  /**
   * The time in which this many requests would, if repeated, use half of what is left before the budget is renewed.
   * It grows as others spend from the same token, so polling at this pace leaves some for them and for a merge.
   */
  periodFor(requests: number): number {
    const periods = [...this.#budgets.values()].map(
      ({ remaining, resetAtMs }) => (resetAtMs - performance.now()) * Math.min(1, (2 * requests) / (remaining || 1)),
    );
    return Math.max(0, ...periods);
  }
}

const shared = new WeakMap<object, Map<string, RateBudget>>();

/** Pull requests, issues and boards that go by the same settings use the same token, so they share one. */
export function allowanceFor(settings: object, host: string): RateBudget {
  const byHost = shared.get(settings) ?? new Map<string, RateBudget>();
  const allowance = byHost.get(host) ?? new RateBudget();
  shared.set(settings, byHost.set(host, allowance));
  return allowance;
}
