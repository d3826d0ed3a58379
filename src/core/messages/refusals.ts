import { plainStatus } from "../task.ts";
import type { Offer, Wordings } from "./message.ts";
import { howToAnswer, type OpenRequest } from "./needs.ts";

type Task = { task: string };
type TaskAndStatus = Task & { status: string };

const orJustOnce = (task: string, whilly: Offer) =>
  `Nothing was saved or answered. To permit it this once: ${whilly("permit", task)}`;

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
  has_ended: ({ task, status }: TaskAndStatus, whilly) =>
    `${task} is ${plainStatus(status)} and has no agent. To start it again: ${whilly("rerun", task)}`,
  has_landed: ({ task, status, verb }: TaskAndStatus & { verb: string }) =>
    `${task} is ${plainStatus(status)}, so there is nothing to ${verb}.`,
  is_under_way: ({ task }: Task, whilly) => `${task} is under way. To end that first: ${whilly("cancel", task)}`,
  no_worktree: ({ task, status }: TaskAndStatus) => `${task} is ${plainStatus(status)} and has no worktree to check.`,
  is_being_checked: ({ task }: Task) => `${task} is being set up or checked just now.`,
  not_refused: ({ task, status }: TaskAndStatus, whilly) =>
    `${task} is ${plainStatus(status)}, and the gate has not refused it. See: ${whilly("gate")}`,
  no_choice: ({ task }: TaskAndStatus) => `${task} has no work of several agents to choose from.`,
  no_commit: ({ task, status }: TaskAndStatus, whilly) =>
    `${task} is ${plainStatus(status)}, and has landed no commit. To skip it: ${whilly("cancel", task)}`,

  no_request: ({ task, status }: TaskAndStatus) =>
    `${task} is ${plainStatus(status)}, and asks for no permission. A headless or unattended agent never asks, so list its commands in allow.`,
  other_request: ({ wanted, ...open }: OpenRequest, whilly) =>
    `${open.task} now asks for something else, so nothing was answered. May it ${wanted}?\n${howToAnswer(open, whilly)}`,
  only_in_pane: ({ task }: Task, whilly) =>
    `What ${task} asks can be answered only in its pane: ${whilly("attach", task)}`,
  answer_missed: ({ task }: Task, whilly) =>
    `The pane of ${task} does not show that request whole, so no key was pressed. It is too small, or the request has been answered there. See: ${whilly("attach", task)}`,
  request_lapsed: ({ task }: Task, whilly) =>
    `The agent of ${task} has ended since it asked. The next run lets it ask again. To have it go on without: ${whilly("send", task, "TEXT")}`,
  was_refused: ({ task, refused }: Task & { refused: string }, whilly) =>
    `${task} asks for no permission. With nobody to ask, its agent was refused \`${refused}\`. To let it, add that to allow in whilly.toml, and then: ${whilly("stop")} && ${whilly("resume")}`,
  always_for_tool: ({ task, tool }: Task & { tool: string }, whilly) =>
    `allow lists shell commands, and ${task} asks to use ${tool}. ${orJustOnce(task, whilly)}`,
  always_for_reader: ({ task }: Task, whilly) =>
    `The agent of ${task} may only read, so allow does not hold for it. ${orJustOnce(task, whilly)}`,
  always_not_plain: ({ task }: Task, whilly) =>
    `Only one plain command can be named in allow, with no list, pipe, redirection or variable. ${orJustOnce(task, whilly)}`,
  always_too_wide: ({ task, start }: Task & { start: string }, whilly) =>
    `To allow \`${start}\` with any arguments would allow far more than this. ${orJustOnce(task, whilly)}`,
} satisfies Wordings;
