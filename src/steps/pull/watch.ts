import { ServiceError } from "../../core/errors.ts";
import type { Code, ParamsOf } from "../../core/messages/index.ts";
import { needFor } from "../../core/messages/index.ts";
import type { StepResult } from "../../core/pipeline.ts";
import type { Need } from "../../core/task.ts";
import type { StepContext } from "../../ports/step.ts";

/** What one look at a pull request comes to: the step's end, a wait, or another look at once. */
export type PullMove = StepResult | { wait: Need } | "again";

export const waitFor = <C extends Code>(kind: "ci" | "pull_request", code: C, ...params: ParamsOf<C>): PullMove => ({
  wait: needFor(kind, code, ...params),
});

/** Looks again and again, until the step has a result. An outage is one more thing to wait for. */
export async function watch(context: StepContext, look: () => Promise<PullMove>): Promise<StepResult> {
  let downSinceMs: number | undefined;
  for (;;) {
    let move: PullMove;
    let leastMs = 0;
    try {
      move = await look();
      downSinceMs = undefined;
    } catch (error) {
      if (!(error instanceof ServiceError) || error.kind !== "outage") throw error;
      downSinceMs ??= context.nowMs();
      const kind = context.nowMs() - downSinceMs < context.pull.terms.timeoutMs ? "outage" : "pull_request";
      move = { wait: needFor(kind, "service_down", { fact: error.fact }) };
      leastMs = error.waitMs;
    }
    if (move !== "again" && "outcome" in move) return move;
    if (move === "again") await context.pause(0);
    else await context.pause(Math.max(leastMs, context.pull.terms.pollMs), move.wait);
  }
}
