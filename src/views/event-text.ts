import type { Event } from "../core/events.ts";
import { forPlan } from "../core/messages/index.ts";
import { THIS_MACHINE } from "../core/names.ts";
import { namesIn } from "../core/pipeline.ts";
import { ownedBy, taskOf } from "../core/queries.ts";
import { describeWanted } from "../core/requests.ts";
import { describeConcerns } from "../core/review-flags.ts";
import type { State, TaskState } from "../core/state.ts";
import { isPassing, type Need, plainStatus, wordFor } from "../core/task.ts";
import { count, duration, listed, oneLine, shellWord, shorten } from "../core/text.ts";
import { planFlag, remarkOn, taskView } from "./view.ts";

/** What a person following the run should hear of this event, as one line; null for bookkeeping. */
export function eventText(state: State, event: Event): string | null {
  const aboutRun = event.type === "notice" ? forPlan(state, event.plan, event) : aboutTheRun(event);
  if (aboutRun) return oneLine(aboutRun);
  const task = taskOf(state, event);
  const line = task && aboutTask(state, task, event);
  return line ? oneLine(`${task.task}: ${line}`) : null;
}

function aboutTheRun(event: Event): string | null {
  switch (event.type) {
    case "run_paused":
      return event.cause === "auth" ? "The run is paused until that is mended." : event.reason;
    case "parallelism_set":
      return event.bySlots
        ? `The fleet has ${count(event.maxParallel, "slot")}.`
        : `Up to ${count(event.maxParallel, "task")} at once from now on.`;
    case "setting_extended":
      return `${event.key} has gained "${event.value}".`;
    case "run_stuck":
      return "Nothing can move until you act.";
    case "plan_merged":
      return event.tasks.length > 0 ? `Merged: ${listed(event.tasks)}` : null;
    case "landed_rebased":
      return `The landed work, ${count(event.commits.length, "commit")}, now stands on the base as it is.`;
    case "plan_moved":
      return `The backlog is now ${event.path}.`;
    case "plan_joined":
      return `The plan ${event.plan} joins the run.`;
    case "run_resumed":
      return "Resumed.";
    case "run_backed_off":
      return "Five API errors in a row: no agent is launched for 60 s.";
    case "base_checked": {
      const check = `Check \`${shorten(event.name, 40)}\``;
      const base = `the base, ${event.commit.slice(0, 10)}`;
      if (event.red === null) return `${check} could not be tried on ${base}: ${shorten(event.why ?? "", 200)}`;
      return event.red ? `${check} fails on ${base}, too.` : `${check} passes on ${base}.`;
    }
    case "check_flaked": {
      const { name, ending, failures } = event.flake;
      const check = `${event.task === null ? "Check" : `${event.task}: check`} \`${shorten(name, 40)}\``;
      return `${check} is flaky: it ${ending}, and passed on run ${failures + 1}`;
    }
    case "starts_held":
      return event.reason && `New tasks wait: ${event.reason}`;
    default:
      return null;
  }
}

function aboutTask(state: State, task: TaskState, event: Event): string | null {
  switch (event.type) {
    case "task_started":
      return `started: ${shorten(task.spec.title, 100)}`;
    case "task_placed":
      if (event.from) return `moves from ${event.from} to ${event.machine}, with its last saved work`;
      return event.machine === THIS_MACHINE ? null : `goes to ${event.machine}`;
    case "candidate_chosen":
      return event.how ? `takes the work of ${event.name}, ${event.how}` : null;
    case "task_edited":
      return event.edited
        ? `its text was edited after ${task.execution ? "its agent was given it" : "it landed, and it stays done"}. To do it again: whilly rerun ${shellWord(task.task)}${planFlag(state, task.plan)}`
        : null;
    case "guard_tripped":
      return event.where === "agent" || !event.blocked
        ? `the shell guard ${event.blocked ? "refused" : "warns of"} \`${event.excerpt}\` (${event.rule})`
        : null;
    case "concerns_found": {
      const phrases = describeConcerns(event.concerns.filter(({ kind }) => kind !== "protected"));
      return phrases.length > 0 ? `its change ${phrases.join("; ")}` : null;
    }
    case "review_decided":
    case "landing_reviewed": {
      const { by, text } = event.decision;
      return `${wordFor(event.decision, { landed: event.type === "landing_reviewed" })} by ${by}${text && `: ${shorten(text, 200)}`}`;
    }
    case "stage_entered":
      return `stage: ${event.stage}`;
    case "question_asked":
      return `${event.agent} is ${event.doing}`;
    case "answer_refused":
      return `its answer is sent back: ${shorten(event.fault, 200)}`;
    case "task_split":
      return `split into ${listed(event.into)}`;
    case "gate_settled": {
      const { by, answer } = event.clarification;
      return answer ? `${by} answers the gate: ${shorten(answer, 200)}` : `${by} overrules the gate`;
    }
    case "pull_opened":
      return `its pull request is ${event.url}`;
    case "pull_pushed":
      return task.pull?.address ? `pushed ${task.pull.head?.commit.slice(0, 10)} to its pull request` : null;
    case "remark_moved": {
      const { by, answer, replied } = event.remark;
      if (replied) return `answered ${by}`;
      return answer ? null : `a comment by ${by} goes to its agent`;
    }
    case "lesson_proposed":
      return `proposes a lesson, which whilly learnings lists: ${event.text}`;
    case "turn_opened": {
      const rival = task.spec.bestOf && state.conversations.get(event.conversation)?.agent;
      if (event.charged && rival) return `attempt ${task.attempts}, by ${rival}`;
      return event.charged && task.attempts > 1 ? `attempt ${task.attempts}` : null;
    }
    case "conversation_opened":
      return task.attempts > 0 && !event.seat ? `a new conversation with ${event.agent} takes over` : null;
    case "steered":
      return `steer: ${shorten(event.text, 200)}`;
    case "hosts_answered":
      return `reaching ${listed(event.hosts)} is ${event.verdict === "permit" ? "permitted" : "denied"} by ${event.by}`;
    case "request_answered": {
      const { request, verdict, note } = event.answer;
      const how = `${verdict === "permit" ? "permitted" : "denied"} by ${event.by ?? "allow"}`;
      return `its request to ${shorten(describeWanted(request), 200)} is ${how}${note && `: ${shorten(note, 200)}`}`;
    }
    case "draft_cleared":
      return `text that was left unsent in its pane is cleared, and kept in whilly history: ${shorten(event.text, 80)}`;
    case "message_queued":
      return event.message.kind === "nudge" ? "its turn ended with no result, so it is nudged" : null;
    case "terminal_closed":
      return event.lost ? "its agent went without a result, at no cost in attempts" : null;
    case "step_ended":
      return event.result.outcome === "fail" &&
        !event.result.final &&
        (!event.result.sentBack || event.result.questioned)
        ? `${shorten(newsIn(event.result.summary ?? "", task, event.key), 200)}${event.result.diagnosis ? ` (${event.result.diagnosis})` : ""}`
        : null;
    case "check_ended": {
      const { place, passed, ending, tookMs } = event.check;
      const name = shorten(event.check.name, 40);
      // Any other failure is told by the step that it ends.
      if (!passed && event.check.source === "reproduction") return `its new test fails, as it should: \`${name}\``;
      if (!passed && event.check.optional) return `optional check \`${name}\` ${ending}`;
      if (!passed) return place === "asked" ? `check \`${name}\` ${ending}` : null;
      return `check \`${name}\` passed${place === "queue" ? " with the landed work" : ""} in ${duration(tookMs)}`;
    }
    case "need_raised":
      return `${isPassing(event.need) ? "" : "needs you: "}${forPlan(state, task.plan, event.need)} ${nextStep(state, task, event.need)}`;
    case "status_set":
      return event.reason ?? (task.startedAtMs === null ? null : `set to ${event.status} in the backlog`);
    case "task_ended": {
      const remark = remarkOn(taskView(state, task));
      if (task.refusal)
        return `${event.status}: ${shorten(remark, 600)} (whilly gate answer ${shellWord(task.task)} TEXT${planFlag(state, task.plan)})`;
      return task.splitInto.length > 0 ? null : `${plainStatus(event.status)}${remark && `: ${shorten(remark, 200)}`}`;
    }
    case "work_kept":
      return `kept what did not land: ${event.what}. To see it: git show ${shellWord(event.ref)}`;
    case "task_replaced":
      return `its text is another task's now, which starts afresh. What the earlier one left goes by ${event.earlier}`;
    case "workspace_kept":
      return event.inPlace ? null : `its worktree is kept: ${event.reason}`;
    default:
      return null;
  }
}

/** An `end` step may pass on the failure before it, which has been told. Only its own words before that are news. */
function newsIn(summary: string, { execution }: TaskState, step: string): string {
  if (namesIn(step).at(-1) !== "end") return summary;
  const steps = [...(execution?.steps ?? [])];
  const own = steps.findIndex(([key]) => key === step);
  const told = steps.findLast(([, { result }], at) => at < own && result?.outcome === "fail")?.[1].result?.summary;
  const start = told ? summary.indexOf(`: ${told.slice(0, 100)}`) : -1;
  return start > 0 ? summary.slice(0, start) : summary;
}

function nextStep(state: State, task: TaskState, { kind, watched, request }: Need): string {
  if (watched || request || isPassing({ kind }) || ["fault", "bad_result", "auth"].includes(kind)) return "";
  const id = shellWord(task.task) + planFlag(state, task.plan);
  if (kind === "approval") return `(whilly review ${id})`;
  if (task.execution?.byPerson) return `(whilly handoff show ${id})`;
  const hasPane = state.run?.session && ownedBy(state.terminals, task).some(({ agent }) => agent?.interactive);
  return hasPane ? `(whilly attach ${id})` : `(whilly send ${id} TEXT)`;
}
