import { ServiceError } from "../../core/errors.ts";
import type { StepResult } from "../../core/pipeline.ts";
import type { Need } from "../../core/task.ts";
import type { StepContext } from "../../ports/step.ts";

/** What one look at a pull request comes to: the step's end, a wait, or another look at once. */
export type Move = StepResult | { wait: Need } | "again";

export const waitFor = (kind: "ci" | "pull_request", text: string): Move => ({ wait: { kind, text } });

/** Looks again and again, until the step has a result. An outage is one more thing to wait for. */
export async function watch(context: StepContext, look: () => Promise<Move>): Promise<StepResult> {
  let downSinceMs: number | undefined;
  for (;;) {
    let move: Move;
    let leastMs = 0;
    try {
      move = await look();
      downSinceMs = undefined;
    } catch (error) {
      if (!(error instanceof ServiceError) || error.kind !== "outage") throw error;
      downSinceMs ??= context.nowMs();
      const kind = context.nowMs() - downSinceMs < context.pull.terms.patienceMs ? "outage" : "pull_request";
      move = { wait: { kind, text: `${error.fact} whilly keeps trying.` } };
      leastMs = error.waitMs;
    }
    if (move !== "again" && "outcome" in move) return move;
    if (move === "again") await context.pause(0);
    else await context.pause(Math.max(leastMs, context.pull.terms.pollMs), move.wait);
  }
}
