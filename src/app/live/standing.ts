import { EXIT } from "../../core/errors.ts";
import { isInRun, statusOf } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import type { Facts } from "./facts.ts";
import type { Subscription } from "./subscription.ts";

export type Tone = "good" | "bad" | "urgent" | "busy" | "quiet";

/** How a plan's run stands, in a word. */
export function runStanding({ state, live, plan, run, digest }: Facts): { word: string; tone: Tone } {
  if (!plan) return { word: "nothing has run", tone: "quiet" };
  if (live && run?.closing) return { word: "ending", tone: "busy" };
  if (live && state.paused) return { word: "paused", tone: "urgent" };
  if (live) return run?.stuck ? { word: "needs you", tone: "urgent" } : { word: "running", tone: "busy" };
  if (run && !run.end) return { word: "interrupted", tone: "bad" };
  const code = digest.canGoOn ? undefined : run?.end?.exitCode;
  if (code === EXIT.ok) return { word: "finished", tone: "good" };
  const { done, merged } = digest.counts;
  if (code === EXIT.failed) return { word: done + merged > 0 ? "partly failed" : "failed", tone: "bad" };
  return { word: "stopped", tone: "quiet" };
}

/** The tasks of all plans that call for a person. A failure in a plan that has not run since is no longer news. */
export const callsOf = (subscription: Subscription): TaskState[] =>
  [...subscription.journal.state.plans.keys()].flatMap((plan) => {
    const { state, digest } = subscription.factsOf(plan);
    return digest.calls.filter((task) => task.plan === plan && (isInRun(state, plan) || statusOf(task) !== "failed"));
  });
