import type { Feature } from "../../ports/adapter.ts";

const EARLY_RESULT = "result may be taken while a subagent still works";

// A word in backticks is in the program of that release, and not in the one before. The other numbers are from Claude
// Code's changelog.
export const FEATURES = {
  failureHook: { name: "a hook for API errors and usage limits", since: "2.1.78" },
  // `get_session_cost`
  liveCost: { name: "its cost during a headless turn, to hold spending limits", since: "2.1.118" },
  // `waitingFor`
  activity: { name: "a record of open dialogs, so that no message answers a menu of ways to pay", since: "2.1.119" },
  tasksAtStop: {
    name: "a list of background tasks in its Stop hook",
    since: "2.1.145",
    without: `an interactive ${EARLY_RESULT}`,
  },
  // `background_tasks_changed`
  tasksInStream: {
    name: "a list of background tasks in its stream",
    since: "2.1.203",
    without: `a headless ${EARLY_RESULT}`,
  },
  // `quotaLimits`
  resetTime: {
    name: "a usage limit's reset time in its transcript",
    since: "2.1.234",
    without: "whilly does not know when an interactive agent's limit ends",
  },
  // `unifiedWindows`
  quotaInStream: {
    name: "every quota window in its stream",
    since: "2.1.242",
    without: "max_usage_percent knows a headless agent's quota only once Claude Code warns of it",
  },
  // `hook_event_name:"Interrupt"`
  interruptHook: {
    name: "a hook for interrupts",
    since: "2.1.335",
    without: "a turn that you end with Esc shows only as a stall",
  },
} satisfies Record<string, Feature>;
