import { REPOSITORY, scoped } from "../core/events.ts";
import { notice } from "../core/messages/index.ts";
import { callOf, plansOfRun, statusOf } from "../core/queries.ts";
import type { ReadyIndex } from "../core/ready-index.ts";
import type { PlanState } from "../core/state.ts";
import type { Services } from "../workspaces/services.ts";
import type { Limiter } from "./limiter.ts";

/** Keeps the machine awake while the run can get on with nobody's help. */
export class KeepAwake {
  #failed = false;

  constructor(
    private readonly services: Services,
    private readonly limiter: Limiter,
    private readonly readyIndexOf: (plan: PlanState) => ReadyIndex,
  ) {}

  /** Call it when the controller has nothing else to do: no task then waits for it, or is between two steps. */
  keep(): void {
    const { world, settings } = this.services;
    if (!settings.keep_awake || this.#failed) return;
    if (this.#hasWork) world.awake?.hold((why) => this.#giveUp(why));
    else world.awake?.release();
  }

  #giveUp(why: string): void {
    const { journal, settings } = this.services;
    this.#failed = true;
    // Many machines never sleep, so this is news only to someone who means to leave.
    if (journal.state.run?.terms?.untilMs === undefined && !settings.unattended) return;

    try {
      journal.append(scoped(REPOSITORY, notice("may_sleep", { why })));
    } catch {
      // This is off the controller's path. It meets a journal that cannot be written by itself.
    }
  }

  get #hasWork(): boolean {
    const { state } = this.services.journal;
    if ([...state.terminals.values()].some(({ role }) => role !== "agent")) return true;
    const tasks = plansOfRun(state)
      .map(this.readyIndexOf)
      .flatMap((readyIndex) => [...readyIndex.underWay, ...readyIndex.ready(1).map(({ task }) => task)])
      .filter(({ leftOut }) => !leftOut);
    if (tasks.some((task) => statusOf(task) === "in_progress" && !callOf(task))) return true;
    if (state.paused || state.run?.stuck) return false;
    // A task that waits for a limit to pass starts by itself.
    const backsOff = state.backOffUntilMs > this.services.world.clock.nowMs();
    const { limiter } = this;
    return tasks.some(
      (task) => statusOf(task) === "pending" && (backsOff || limiter.limitOf(limiter.agentFor(task), task)),
    );
  }
}
