import type { Event, Scope } from "./events.ts";
import { parkedAs, taskOf } from "./queries.ts";
import type { ConversationState, State, TerminalState, WorkspaceState } from "./state.ts";

/** Keeps the record of the workspaces, terminals and conversations that exist. */
export function evolveResources(state: State, event: Event): void {
  const scope: Scope = { plan: event.plan, generation: event.generation, task: event.task };
  switch (event.type) {
    case "workspace_planned": {
      const { workspace: id, path, branch, base, port, seq } = event;
      const blank = { ready: false, localFiles: [], conflicts: [], kept: null };
      state.workspaces.set(id, { ...scope, id, path, branch, base, port, seq, ...blank });
      return;
    }
    case "terminal_planned": {
      const { terminal: id, owner, role, log, turn, atMs: plannedAtMs } = event;
      state.terminals.set(id, { ...scope, id, owner, role, log, turn, plannedAtMs, pane: null, ready: false });
      return;
    }
    case "conversation_opened": {
      const { conversation: id, agent, mailbox } = event;
      state.conversations.set(id, { ...scope, id, agent, mailbox, signalOffset: 0, turn: null });
      return;
    }
  }
  const workspace = "workspace" in event && state.workspaces.get(event.workspace);
  if (workspace) evolveWorkspace(state, workspace, event);
  const terminal = "terminal" in event && state.terminals.get(event.terminal);
  if (terminal) evolveTerminal(state, terminal, event);
  const conversation = "conversation" in event && state.conversations.get(event.conversation);
  if (conversation) evolveConversation(state, conversation, event);
}

function evolveWorkspace(state: State, workspace: WorkspaceState, event: Event): void {
  switch (event.type) {
    case "workspace_ready":
      workspace.ready = true;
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
      break;
    case "terminal_ready":
      terminal.ready = true;
      break;
    case "terminal_closed": {
      state.terminals.delete(terminal.id);
      const turn = state.conversations.get(terminal.owner)?.turn;
      if (turn && event.lost) turn.losses++;
      // A question goes with the pane that asked it. A reported obstacle outlives it.
      const needs = taskOf(state, terminal)?.execution?.needs;
      if (!parkedAs(needs?.get(terminal.owner))) needs?.delete(terminal.owner);
      break;
    }
  }
}

function evolveConversation(state: State, conversation: ConversationState, event: Event): void {
  switch (event.type) {
    case "turn_opened":
      conversation.turn = { number: (conversation.turn?.number ?? 0) + 1, step: event.step, report: null, losses: 0 };
      break;
    case "signals_read":
      conversation.signalOffset = event.offset;
      break;
    case "turn_closed":
      if (conversation.turn) conversation.turn.report = event.report;
      break;
    case "conversation_closed":
      state.conversations.delete(conversation.id);
      break;
  }
}
