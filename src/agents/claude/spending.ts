import type { Bridge } from "../../ports/adapter.ts";
import { Transcript } from "./transcript.ts";

/** One launch's dollars and tokens. Claude Code's totals last over a resume, and start again with each session. */
export class ClaudeSpending {
  /** The main conversation's. The cost comes as one total, so what subagents use is put down to it too. */
  model: string | undefined;
  readonly #bridge: Bridge;
  readonly #transcripts = new Map<string, Transcript>();
  readonly #highest = new Map<string, number>();

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
  }

  costIs(session: string, total: number): void {
    // Headless readings come rounded like this. Mixed with exact ones, they would drift a little at each resume.
    const usd = Number(total.toFixed(total > 0.5 ? 2 : 4));
    // Within one launch a total only grows, so a lower one is a late reading.
    if (usd <= (this.#highest.get(session) ?? -1)) return;
    this.#highest.set(session, usd);
    this.#bridge.meter(`cost ${session}`, { cost_usd: usd, model: this.model });
  }

  watch(session: string, file: string): void {
    if (this.#transcripts.has(session)) return;
    this.#transcripts.set(
      session,
      new Transcript(
        this.#bridge,
        file,
        (usd) => this.costIs(session, usd),
        () => this.model,
      ),
    );
  }

  transcriptOf(session: string): Transcript | undefined {
    return this.#transcripts.get(session);
  }

  catchUp(): void {
    for (const transcript of this.#transcripts.values()) transcript.catchUp();
  }
}
