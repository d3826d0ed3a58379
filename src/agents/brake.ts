import { HAIR_USD, isUnpriced, priced } from "../config/prices.ts";
import { endTerminalTree } from "../hosts/launcher.ts";
import { isLocked } from "../journal/lock.ts";
import type { Mailbox } from "../ports/agent.ts";
import type { Signal, Spend } from "../ports/signal.ts";
import { disk } from "../system/disk.ts";
import { type Allowance, parseAllowance, type Stop } from "./allowance.ts";
import { Tab } from "./tab.ts";

const LOOK_MS = 250;
/** A controller that has not renewed the allowance for this long is frozen, as by Ctrl-Z, or is not this agent's. */
const STALE_MS = 5000;

const ENDS_WORK: Signal["type"][] = ["waiting", "finished", "limit", "error"];
/** Whatever else an agent says as it is ended would be taken for a fault, or a question. */
const STILL_TRUE: Signal["type"][] = ["usage", "quota", "session", "finished"];

/** An allowance, and where the clocks stood when it was first seen. */
interface Grant extends Allowance {
  text: string;
  seenAtMs: number;
  workedMs: number;
  tabs: Tab[];
}

/**
 * Stops the agent in this pane at its limits while no controller does. The budget is not divided beforehand: every
 * bridge adds up the signals of all the run's agents, so each stops when together they have spent it.
 */
export class Brake {
  #grant: Grant | null = null;
  #workedMs = 0;
  #workingSinceMs: number | null = performance.now();
  #stopping: Promise<void> | null = null;
  readonly #timer = setInterval(() => this.#look(), LOOK_MS).unref();

  constructor(
    private readonly mailbox: Mailbox,
    private readonly show: (text: string) => void,
  ) {
    this.#renew();
  }

  get underBudget(): boolean {
    return this.#grant?.underBudget ?? false;
  }

  mutes({ type }: Signal): boolean {
    return this.#stopping !== null && !STILL_TRUE.includes(type);
  }

  /** Call it once the signal is in the file. */
  hear(signal: Signal): void {
    if (signal.type === "working" || signal.type === "prompted") this.#workingSinceMs ??= performance.now();
    if (ENDS_WORK.includes(signal.type)) {
      this.#workedMs = this.#workMs;
      this.#workingSinceMs = null;
    }
    if (signal.type !== "usage") return;
    this.#look();
    if (this.#lacksPrice(signal)) this.#stop("its cost is unknown, because its model is not in prices.");
  }

  /** The agent has gone. Resolves once a stop has ended all that the agent started. */
  async settle(): Promise<void> {
    clearInterval(this.#timer);
    await this.#stopping;
  }

  get #workMs(): number {
    return this.#workedMs + (this.#workingSinceMs === null ? 0 : performance.now() - this.#workingSinceMs);
  }

  #look(): void {
    this.#renew();
    const grant = this.#grant;
    const limit = grant && !this.#stopping && this.#reached(grant);
    if (!limit) return;
    const isGoverned = performance.now() - grant.seenAtMs < STALE_MS && isLocked(grant.lock);
    if (!isGoverned) this.#stop(`it reached ${limit} while no controller was running.`);
  }

  #renew(): void {
    const text = disk.read(this.mailbox.allowance) ?? "";
    const allowance = text !== this.#grant?.text && parseAllowance(text);
    if (!allowance) return;
    const tabs = allowance.spenders.map((spender) => new Tab(spender, allowance.prices));
    this.#grant = { ...allowance, text, tabs, seenAtMs: performance.now(), workedMs: this.#workMs };
  }

  /** The setting whose limit is reached. */
  #reached(grant: Grant): string | undefined {
    const { left, tabs } = grant;
    for (const tab of tabs) tab.catchUp();
    const own = this.#ownTab;
    const sum = (some: Tab[]) => some.reduce((usd, tab) => usd + tab.usd, HAIR_USD);
    const workedMs = this.#workMs - grant.workedMs;
    const limits: [setting: string, used: number, left: number | undefined][] = [
      ["budget_usd", sum(tabs), left.runUsd],
      ["task_budget_usd", sum(tabs.filter(({ spender }) => spender.sameTask)), left.taskUsd],
      ["limits.budget_usd", sum(own ? [own] : []), left.stepUsd],
      // The last call that is allowed may be the one that brings the result.
      ["limits.turns", (own?.calls ?? 0) - 1, left.stepCalls],
      ["limits.wall", workedMs, left.stepMs],
      ["process_timeout_minutes", workedMs, left.attemptMs],
      ["timeout", performance.now() - grant.seenAtMs, left.runMs],
      ["until", Date.now(), left.untilMs],
    ];
    return limits.find(([, used, most]) => used >= (most ?? Infinity))?.[0];
  }

  get #ownTab(): Tab | undefined {
    return this.#grant?.tabs.find(({ spender }) => spender.signals === this.mailbox.signals);
  }

  #lacksPrice(spend: Spend): boolean {
    const grant = this.#grant;
    return Boolean(grant?.underBudget && isUnpriced(priced(spend, grant.prices, this.#ownTab?.spender.model ?? null)));
  }

  #stop(reason: string): void {
    const grant = this.#grant;
    if (this.#stopping || !grant) return;
    const stop: Stop = { reason, runMs: Math.round(grant.runMs + performance.now() - grant.seenAtMs) };
    try {
      disk.write(this.mailbox.stopped, JSON.stringify(stop));
    } catch {
      // The disk is full. Without the note the agent counts as lost, which costs no attempt either.
    }
    this.show(`whilly stops this agent: ${reason} Its work is kept.`);
    // As when a controller closes the pane, the adapter hears SIGTERM along with its agent.
    process.kill(process.pid, "SIGTERM");
    this.#stopping = endTerminalTree(process.env.WHILLY_TERMINAL ?? "");
  }
}
