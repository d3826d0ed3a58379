import { resolve } from "node:path";
import * as z from "zod";
import { type Held, type HoldOptions, holdingLock } from "../controller/hold.ts";
import { narrate } from "../controller/narrator.ts";
import { loadProject, type Project, preflight } from "../controller/project.ts";
import { UserError } from "../core/errors.ts";
import { costOf, present, tally, tasksOf } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import { choosePlan, readState } from "../journal/reader.ts";
import { sayJson, warn } from "./output.ts";
import { closingSummary } from "./summary.ts";

const sessionRequest = z.object({
  path: z.string(),
  flags: z.record(z.string(), z.unknown()),
  socket: z.string(),
  /** The person who started the run is about to attach. */
  awaited: z.boolean(),
});
export type SessionRequest = z.output<typeof sessionRequest>;

export function alreadyRunning(state: State): UserError {
  const plan = choosePlan(state, undefined);
  return new UserError(
    `A controller is already running in this repository${plan ? `, on ${plan.path}` : ""}. ` +
      "Watch it with whilly attach, or end it with whilly stop.",
  );
}

/** JSON lines on stdout, in Python Whilly's shapes; words for a person on stderr. */
export async function runHeadless(project: Project, path: string, wait: boolean): Promise<void> {
  const state = await control(project, path, wait, {}, ({ journal, session }) => {
    warn(`Running ${path} in the tmux session ${session.name}. Watch it with: whilly attach`);
    journal.listen(({ type }) => type === "task_ended" && sayJson({ event: "progress", ...figures(journal.state) }));
  });
  sayJson({ event: "complete", ...figures(state), report: null, exit_code: process.exitCode });
}

/** The controller of a detached run, in its own window. */
export async function controllerInSession(json: string): Promise<void> {
  const { path, flags, socket, awaited } = sessionRequest.parse(JSON.parse(json));
  const project = loadProject(process.cwd(), flags);
  await preflight(project, path);
  await control(project, path, true, { insideSocket: socket, keepSession: awaited }, () => {});
}

async function control(
  project: Project,
  path: string,
  wait: boolean,
  options: HoldOptions,
  onHeld: (held: Held) => void,
) {
  const { root, flags, warnings } = project;
  const state = await holdingLock(project, { ...options, watch: [resolve(root, path)] }, async (held) => {
    const { controller, journal } = held;
    const session = await held.session.open();
    onHeld(held);
    journal.listen((event) => {
      const line = narrate(journal.state, event);
      if (line) warn(`${new Date(event.atMs).toTimeString().slice(0, 8)} ${line}`);
    });
    process.exitCode = await controller.run({ path, flags, wait, pid: process.pid, session, warnings });
    warn(`\n${closingSummary(journal.state)}`);
    return journal.state;
  });
  if (!state) throw alreadyRunning(readState(root));
  return state;
}

function figures(state: State) {
  const tasks = tasksOf(present(choosePlan(state, undefined)));
  const { done, merged, failed } = tally(tasks);
  const elapsed_sec = Number(((Date.now() - present(state.run).startedAtMs) / 1000).toFixed(1));
  return { done: done + merged, total: tasks.length, failed, cost_usd: costOf(tasks), elapsed_sec };
}
