import { REPOSITORY, scoped } from "../core/events.ts";
import { callOf, plansOfRun, statusOf, tasksOf } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import type { Site } from "../workspaces/site.ts";

/** Keeps the machine awake while the run can get on with nobody's help. */
export class Vigil {
  #failed = false;

  constructor(private readonly site: Site) {}

  /** Call it when the controller has nothing else to do: no task then waits for it, or is between two steps. */
  keep(): void {
    const { ledger, world, settings } = this.site;
    if (!settings.keep_awake || this.#failed) return;
    if (hasWork(ledger.state, world.clock.nowMs())) world.awake?.hold((why) => this.#giveUp(why));
    else world.awake?.release();
  }

  #giveUp(why: string): void {
    const { ledger } = this.site;
    this.#failed = true;
    // Many machines never sleep, so this is news only to someone who means to leave.
    if (ledger.state.run?.terms?.untilMs === undefined) return;
    const text = `The machine cannot be kept awake (${why}). If it sleeps, so does the run.`;
    try {
      ledger.append(scoped(REPOSITORY, { type: "notice", text }));
    } catch {
      // This is off the controller's path. It meets a journal that cannot be written by itself.
    }
  }
}

function hasWork(state: State, nowMs: number): boolean {
  if ([...state.terminals.values()].some(({ role }) => role !== "agent")) return true;
  const tasks = plansOfRun(state).flatMap(tasksOf);
  if (tasks.some((task) => statusOf(task) === "in_progress" && !task.leftOut && !callOf(task))) return true;
  // Tasks that wait for a limit to pass start by themselves.
  const limited = Math.max(state.backOffUntilMs, ...state.limitedUntilMs.values()) > nowMs;
  return limited && !state.paused && !state.run?.stuck && tasks.some((task) => statusOf(task) === "pending");
}
