import { plainStatus } from "../task.ts";
import type { Wordings } from "./message.ts";

type Task = { task: string };
type Standing = Task & { status: string };

/** Why a command cannot be carried out. */
export const REFUSALS = {
  no_run: () => "No run is going.",
  no_run_to_pause: () => "No run is going, so there is nothing to pause.",
  no_run_to_widen: ({ max }: { max: number }, whilly) =>
    `No run is going. Start it with: ${whilly("resume", "--max-parallel", `${max}`)}`,
  no_agents: () => "No task has an agent just now.",
  is_handoff: ({ task }: Task, whilly) =>
    `${task} is a handoff and has no agent. See: ${whilly("handoff", "show", task)}`,
  is_refused: ({ task }: Task, whilly) =>
    `${task} was refused, and has no agent. To answer: ${whilly("gate", "answer", task, "TEXT")}`,
  not_started: ({ task }: Task) => `${task} is pending and has no agent. Put it in the task's description.`,
  has_ended: ({ task, status }: Standing, whilly) =>
    `${task} is ${plainStatus(status)} and has no agent. To start it again: ${whilly("rerun", task)}`,
  has_landed: ({ task, status, verb }: Standing & { verb: string }) =>
    `${task} is ${plainStatus(status)}, so there is nothing to ${verb}.`,
  is_under_way: ({ task }: Task, whilly) => `${task} is under way. To end that first: ${whilly("cancel", task)}`,
  no_worktree: ({ task, status }: Standing) => `${task} is ${plainStatus(status)} and has no worktree to check.`,
  is_being_checked: ({ task }: Task) => `${task} is being set up or checked just now.`,
  not_refused: ({ task, status }: Standing, whilly) =>
    `${task} is ${plainStatus(status)}, and the gate has not refused it. See: ${whilly("gate")}`,
  no_commit: ({ task, status }: Standing, whilly) =>
    `${task} is ${plainStatus(status)}, and has landed no commit. To skip it: ${whilly("cancel", task)}`,
} satisfies Wordings;
