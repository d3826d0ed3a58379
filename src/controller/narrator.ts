import type { Event } from "../core/events.ts";
import { taskOf } from "../core/queries.ts";
import type { State, TaskState } from "../core/state.ts";
import type { Need } from "../core/task.ts";
import { oneLine, shellWord, shorten } from "../core/text.ts";
import { remarkOn, taskView } from "../core/view.ts";

/** What a person following the run should hear of this event, as one line; null for bookkeeping. */
export function narrate(state: State, event: Event): string | null {
  if (event.type === "notice") return oneLine(event.text);
  const task = taskOf(state, event);
  const line = task && aboutTask(state, task, event);
  return line ? oneLine(`${task.task}: ${line}`) : null;
}

function aboutTask(state: State, task: TaskState, event: Event): string | null {
  switch (event.type) {
    case "task_started":
      return `started: ${shorten(task.spec.title, 100)}`;
    case "turn_opened":
      return task.attempts > 1 ? `attempt ${task.attempts}` : null;
    case "terminal_closed":
      return event.lost ? "its agent was killed or lost its pane" : null;
    case "step_ended":
      return event.result.outcome === "fail" && !event.result.final ? shorten(event.result.summary ?? "", 200) : null;
    case "need_raised":
      return `needs you: ${event.need.text} ${nextStep(task.task, event.need, task.execution?.byPerson ?? false)}`;
    case "status_set":
      return task.startedAtMs === null ? null : `set to ${event.status} in the backlog`;
    case "task_ended": {
      const remark = remarkOn(taskView(state, task));
      return `${event.status}${remark && `: ${shorten(remark, 200)}`}`;
    }
    case "workspace_kept":
      return `its worktree is kept for ${event.reason}`;
    default:
      return null;
  }
}

function nextStep(id: string, { kind }: Need, byPerson: boolean): string {
  if (kind === "fault" || kind === "bad_result") return "";
  return `(whilly ${byPerson ? "handoff show" : "attach"} ${shellWord(id)})`;
}
