import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Controller, RunRequest } from "../controller/controller.ts";
import { assertDefined, messageOf, UserError } from "../core/errors.ts";
import { costOfPlan, plansOfRun, tally, tasksOf } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import { timeOfDay } from "../core/text.ts";
import { readState } from "../journal/reader.ts";
import { writtenReport } from "../logs/files.ts";
import type { Project } from "../project/project.ts";
import { steadyNowMs } from "../system/clock.ts";
import { sayJson, warn } from "../terminal/output.ts";
import { aboutUndelivered } from "../trackers/undelivered-text.ts";
import { eventText } from "../views/event-text.ts";
import { closingSummary } from "./closing-summary.ts";
import { sumUp } from "./endings.ts";
import type { BacklogTurn } from "./in-turn.ts";
import { inTurn } from "./in-turn.ts";
import { type HoldOptions, holdingLock, type Runtime } from "./runtime.ts";

const RESTART_DELAYS_MS = [1000, 2000, 4000];

export function alreadyRunning(state: State): UserError {
  const [plan] = plansOfRun(state);
  const [question] = [...state.conversations.values()].filter(({ asked }) => asked);
  if (question && state.run?.holder !== state.holder)
    return new UserError("Another whilly command is asking an agent here. Wait for it, or end it with whilly stop.");
  return new UserError(
    `A controller is already running in this repository${plan ? `, on ${plan.path}` : ""}. ` +
      "Watch it with whilly attach, or end it with whilly stop.",
  );
}

/** A headless run prints JSON lines on stdout, in Python Whilly's shapes. Words for a person go to stderr. */
async function runInForeground(project: Project, path: string, wait: boolean, turn: BacklogTurn): Promise<void> {
  const announce = (held: Runtime) => {
    const { controller, journal, session } = held;
    turn.onHeld(held);
    const where = session
      ? ` in the tmux session ${session.name}. Watch it with: whilly attach`
      : ". Follow it with: whilly panel";
    warn(`Running ${path}${where}`);
    const sayProgress = () => sayJson({ event: "progress", ...figures(journal.state, controller.tallyOf) });
    if (project.headless) journal.listen(({ type }) => type === "task_ended" && sayProgress());
  };
  for (let crashes = 0; ; crashes++) {
    try {
      const state = await control(project, { path, wait, restarted: crashes > 0 || turn.follows }, {}, announce);
      const report = writtenReport(state, project.root);
      if (project.headless) sayJson({ event: "complete", ...figures(state), report, exit_code: process.exitCode });
      return;
    } catch (error) {
      const delayMs = RESTART_DELAYS_MS[crashes];
      if (error instanceof UserError || delayMs === undefined) throw error;
      warn(`The controller failed: ${messageOf(error)}. It starts again in ${delayMs / 1000} s.`);
      await sleep(delayMs);
    }
  }
}

export async function control(
  project: Project,
  request: Pick<RunRequest, "path" | "wait" | "restarted">,
  options: HoldOptions,
  onHeld: (held: Runtime) => void,
) {
  const { root, flags, warnings } = project;
  const state = await holdingLock(project, { ...options, watch: [resolve(root, request.path)] }, async (held) => {
    const { controller, journal } = held;
    const session = (await held.session?.open({ unwatched: project.headless })) ?? null;
    onHeld(held);
    journal.listen((event) => {
      const line = eventText(journal.state, event);
      if (line) warn(`${timeOfDay(event.atMs)} ${line}`);
    });
    process.exitCode = await controller.run({ ...request, flags, pid: process.pid, session, warnings });
    await held.drain();
    warn(["", closingSummary(journal.state), ...aboutUndelivered(root)].join("\n"));
    return journal.state;
  });
  if (!state) throw alreadyRunning(readState(root));
  return state;
}

function figures(state: State, tallyOf: Controller["tallyOf"] = (plan) => tally(tasksOf(plan))) {
  const plan = assertDefined(plansOfRun(state)[0]);
  const counts = tallyOf(plan);
  const { done, merged, failed } = counts;
  const total = Object.values(counts).reduce((sum, each) => sum + each);
  const elapsed_sec = Number(((steadyNowMs(state) - assertDefined(state.run).startedAtMs) / 1000).toFixed(1));
  return { done: done + merged, total, failed, cost_usd: costOfPlan(plan), elapsed_sec };
}

/** Makes this process the controller of these backlogs, one after another. */
export async function runHere(project: Project, paths: string[], wait: boolean): Promise<void> {
  const endings = await inTurn(project, paths, [], (turn) =>
    runInForeground(project, turn.path, wait && turn.last, turn),
  );
  if (paths.length > 1) sumUp(project.root, paths, endings, (text) => warn(`\n${text}`));
}
