import { ownFiles } from "../config/places.ts";
import { choosePlan } from "../core/select.ts";
import { emptyState, type State } from "../core/state.ts";
import { clockTime, listed } from "../core/text.ts";
import { byHand } from "../hosts/describe.ts";
import { lastSession } from "../hosts/find-session.ts";
import { type Pane, Session } from "../hosts/session.ts";
import { Tmux } from "../hosts/tmux.ts";
import { isRunning } from "../journal/reader.ts";
import { findProgram } from "../system/exec.ts";
import type { DoctorContext } from "./context.ts";
import { type Finding, finding, ok, typed, warning } from "./note.ts";

/** The controller, and what it may have left alive in tmux. */
export async function examineRun(context: DoctorContext): Promise<Finding[]> {
  const { root, locked } = context;
  if (!context.inRepository) return [];
  if (locked instanceof Error) {
    const text = `The lock file cannot be used (${locked.message}). It holds no data, and is made again.`;
    return [finding("lock_damaged", text, `rm ${typed(ownFiles(root).lock)}`)];
  }
  const state = context.state instanceof Error ? emptyState() : context.state;
  const backlog = choosePlan(state, undefined)?.path;
  if (locked) {
    const going = `A run of ${backlog} is going, with pid ${state.run?.pid}`;
    return [ok("running", isRunning(root, state) ? going : "A command holds the lock; see whilly lock")];
  }
  const notes = await sessions(context, state);
  if (state.run && !state.run.end) {
    const started = clockTime(state.run.startedAtMs, Date.now());
    const text = `The run of ${backlog} that started at ${started} crashed or was killed. Its work is kept.`;
    notes.unshift(finding("run_crashed", text, "whilly resume"));
  }
  return notes.length > 0 ? notes : [ok("idle", "No run is going, and no session is left")];
}

/** Only this repository's session is looked for, and only on the last run's server and the one in the settings. */
async function sessions({ root, project }: DoctorContext, state: State): Promise<Finding[]> {
  if (!findProgram("tmux", root)) return [];
  const last = lastSession(root, state);
  const named =
    project instanceof Error || !project.inTmux ? null : new Session(new Tmux(project.settings.tmux_socket), root);
  const bySocket = new Map<string, Finding>();
  for (const session of [last, named]) {
    const panes = (await session?.panes()) ?? [];
    const socket = panes[0]?.socket;
    if (session && socket && !bySocket.has(socket)) bySocket.set(socket, rate(session, panes, state, session === last));
  }
  return [...bySocket.values()];
}

function rate(session: Session, panes: Pane[], { terminals }: State, isLast: boolean): Finding {
  const { name } = session;
  const kill = byHand(session, "kill-session");
  const agents = panes.filter(({ role, dead }) => role === "agent" && !dead);
  if (agents.length > 0) {
    const who = listed(agents.map((pane) => terminals.get(pane.terminal)?.task ?? pane.name));
    const text = `Agents are alive in ${name} with no controller to land their work or limit their spending: ${who}.`;
    const known = agents.every(({ terminal }) => terminals.has(terminal));
    if (!known) return finding("agents_orphaned", text, kill);
    return finding("agents_orphaned", `${text} Adopt them, or end them with whilly stop.`, "whilly resume");
  }
  if (panes.some(({ attached }) => attached))
    return ok("session", `No run is going, and someone is attached to ${name}`);
  if (panes.every(({ role }) => role === "panel"))
    return finding(
      "session_left",
      `The tmux session ${name} is there with no run going.`,
      isLast ? "whilly clean" : kill,
    );
  const text = `The tmux session ${name} has no run going, but has panes besides the panel.`;
  return warning("session_in_use", text, byHand(session, "attach"));
}
