import type { Settings } from "../config/schema.ts";
import type { Tracker } from "../ports/tracker.ts";
import { boardTracker } from "./github/board-tracker.ts";
import { issueTracker } from "./github/issue-tracker.ts";
import { jiraTracker } from "./jira/tracker.ts";

/** Making one reaches no service. One that is turned off has nothing but its name and `refOf`. */
export const trackersOf = (root: string, settings: Settings): Tracker[] =>
  [issueTracker, boardTracker, jiraTracker].map((make) => make(root, settings));
