import { setTimeout as sleep } from "node:timers/promises";
import { openBacklog } from "../backlog/open.ts";
import { ownFiles } from "../config/places.ts";
import { readingFor } from "../controller/preview.ts";
import { assertDefined, EXIT, UserError } from "../core/errors.ts";
import type { State } from "../core/state.ts";
import { isLocked } from "../journal/lock.ts";
import { isRunning, readState } from "../journal/reader.ts";
import type { Project } from "../project/project.ts";
import { isPipelineFile } from "../project/sources.ts";
import { INTERRUPTS } from "../system/interrupts.ts";
import { note } from "../terminal/output.ts";
import { endingOf, type TurnEnding } from "./endings.ts";
import type { Runtime } from "./runtime.ts";
import { setAsideWhenIdle } from "./set-aside.ts";

const POLL_MS = 40;

/** One backlog's run, among several. */
export interface BacklogTurn {
  path: string;
  /** This backlog follows another, and keeps that run's pause and parallelism. */
  follows: boolean;
  last: boolean;
  onHeld(held: Runtime): void;
}

/** Runs the backlogs one after another, but for those that have `ended` already, and returns how each ended. */
export async function inTurn(
  project: Project,
  paths: string[],
  ended: TurnEnding[],
  run: (turn: BacklogTurn) => Promise<unknown>,
): Promise<TurnEnding[]> {
  const endings = [...ended];
  const reached = Math.max(-1, ...ended.map(({ path }) => paths.indexOf(path)));
  for (const path of paths.slice(reached + 1)) {
    if (endings.some(({ final }) => final)) break;
    const follows = path !== paths[0];
    const last = path === paths.at(-1);
    if (follows) await commandsAreDone(project.root);
    if (follows && !isStillReadable(project, path)) continue;
    endings.push(await takeTurn(project, { path, follows, last }, run));
  }
  return endings;
}

async function takeTurn(
  project: Project,
  turn: Omit<BacklogTurn, "onHeld">,
  run: (turn: BacklogTurn) => Promise<unknown>,
) {
  let state: State | undefined;
  let stopWatching = () => {};
  // A stop that comes while a run winds down is too late to be that run's ending, but it holds for the rest.
  let stopped = false;
  const noteStop = () => {
    stopped = true;
  };
  const onHeld = (held: Runtime) => {
    state = held.journal.state;
    if (turn.last) return;
    for (const name of INTERRUPTS) process.off(name, noteStop).once(name, noteStop);
    held.journal.listen(({ type }) => type === "run_ended" && wasToldToStop(held) && noteStop());
    stopWatching();
    if (!project.headless) stopWatching = setAsideWhenIdle(held, project.settings);
  };
  try {
    await run({ ...turn, onHeld });
  } finally {
    stopWatching();
    for (const name of INTERRUPTS) process.off(name, noteStop);
  }
  const ending = endingOf(turn.path, assertDefined(state?.run?.end));
  return stopped ? { ...ending, exitCode: EXIT.interrupted, final: true } : ending;
}

/** A command such as `whilly merge` may have taken the lock in the moment between two backlogs. */
async function commandsAreDone(root: string): Promise<void> {
  while (isLocked(ownFiles(root).lock) && !isRunning(root, readState(root))) await sleep(POLL_MS);
}

/** It was checked before the first backlog started, but that may be hours ago. */
function isStillReadable({ root, warnings, settings }: Project, path: string): boolean {
  try {
    if (!isPipelineFile(root, path)) openBacklog(root, path).read(readingFor(settings, undefined));
    return true;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const warning = `${error.message} That backlog was passed over.`;
    warnings.push(warning);
    note(warning);
    return false;
  }
}

const wasToldToStop = ({ journal }: Runtime): boolean =>
  journal.inbox(journal.state.holder ?? "", 0).some(({ command }) => (command as { type?: unknown })?.type === "stop");
