import type { Event, Scope } from "./events.ts";
import { parkedAs, taskOf } from "./queries.ts";
import type { State, TerminalState, WorkspaceState } from "./state.ts";

/** Keeps the record of the workspaces and terminals that exist. */
export function evolveResources(state: State, event: Event): void {
  const scope: Scope = { plan: event.plan, generation: event.generation, task: event.task };
  switch (event.type) {
    case "workspace_planned": {
      const { workspace: id, path, branch, base, port, seq } = event;
      const blank = {
        ahead: event.ahead ?? false,
        heldBy: event.heldBy ?? null,
        bridge: null,
        ready: false,
        localFiles: [],
        ignored: [],
        conflicts: [],
        kept: null,
      };
      state.workspaces.set(id, { ...scope, id, path, branch, base, port, seq, ...blank });
      return;
    }
    case "work_kept":
      state.keptWork.set(event.ref, { ...scope, what: event.what });
      return;
    case "kept_work_dropped":
      state.keptWork.delete(event.ref);
      return;
    case "terminal_planned": {
      const { terminal: id, owner, role, log, agent = null, atMs: plannedAtMs } = event;
      state.terminals.set(id, {
        ...scope,
        id,
        owner,
        role,
        log,
        agent,
        plannedAtMs,
        pane: null,
        ready: false,
        prompted: event.agent?.blank ?? false,
      });
      return;
    }
  }
  const workspace = "workspace" in event && state.workspaces.get(event.workspace);
  if (workspace) evolveWorkspace(state, workspace, event);
  const terminal = "terminal" in event && state.terminals.get(event.terminal);
  if (terminal) evolveTerminal(state, terminal, event);
}

function evolveWorkspace(state: State, workspace: WorkspaceState, event: Event): void {
  switch (event.type) {
    case "workspace_ready":
      workspace.ready = true;
      workspace.ignored = event.ignored;
      workspace.kept = null;
      break;
    case "workspace_files_noted": {
      const noted = new Set(event.files.map((file) => file.path));
      workspace.localFiles = [...workspace.localFiles.filter((file) => !noted.has(file.path)), ...event.files];
      break;
    }
    case "workspace_merged":
      workspace.base = event.base;
      workspace.conflicts = event.conflicts;
      workspace.bridge = event.bridge ?? workspace.bridge;
      break;
    case "workspace_taken":
      Object.assign(workspace, { ahead: false, base: event.base });
      break;
    case "workspace_kept":
      workspace.kept = event.reason;
      break;
    case "workspace_removed":
      state.workspaces.delete(workspace.id);
      break;
  }
}

function evolveTerminal(state: State, terminal: TerminalState, event: Event): void {
  switch (event.type) {
    case "terminal_opened":
      terminal.pane = event.pane;
      for (const id of terminal.agent?.messages ?? []) {
        const message = taskOf(state, terminal)?.messages.get(id);
        if (message) message.stage = "heard";
      }
      break;
    case "terminal_ready":
      terminal.ready = true;
      break;
    case "terminal_prompted":
      terminal.prompted = true;
      break;
    case "terminal_closed": {
      state.terminals.delete(terminal.id);
      const turn = state.conversations.get(terminal.owner)?.turn;
      if (turn && event.lost) turn.losses++;
      // A question goes with the pane that asked it. A reported obstacle or a setback outlives it.
      const needs = taskOf(state, terminal)?.execution?.needs;
      const setBack = state.conversations.get(terminal.owner)?.setback;
      if (!parkedAs(needs?.get(terminal.owner)) && !setBack) needs?.delete(terminal.owner);
      needs?.delete(terminal.id);
      break;
    }
  }
}
