import type { Isolation } from "./events.ts";
import type { StoredMessage } from "./messages/message.ts";
import { shortHash } from "./names.ts";
import type { AgentRequest } from "./requests.ts";

export const STATUSES = [
  "pending",
  "in_progress",
  "done",
  "merged",
  "failed",
  "skipped",
  "blocked",
  "human_loop",
] as const;
export type Status = (typeof STATUSES)[number];

/** For a person to read. */
export const plainStatus = (status: string): string =>
  ({ in_progress: "in progress", human_loop: "waiting for you" })[status] ?? status;

export const isLanded = (status: Status): boolean => status === "done" || status === "merged";

/** Nothing is left to do for it. */
export const isClosed = (status: Status): boolean => isLanded(status) || status === "skipped";

/** What one task is: a whole phase or parent, or each leaf. */
export type Unit = "group" | "task";

/** The settings that decide which tasks a backlog gives. */
export interface Reading {
  unit?: Unit | undefined;
  /** Which of a Task Master file's lists. */
  tag?: string | undefined;
  /** Markdown is read by its boxes alone. So it was for a plan whose record lacks this, and is until that has ended. */
  byMarks?: boolean;
  /** The format, where a person has named one. */
  readAs?: string | undefined;
  optional: boolean;
  /** Empty for all. */
  only: string[];
}

/** Why a run passes a task over. */
export type LeftOut = "optional" | "only";

/**
 * For a finished task under a parent that has a box: whether its own boxes are ticked, and whether the parent's is.
 * That is null while the parent has other work left.
 */
export interface Ticks {
  own: boolean;
  parent: boolean | null;
}

/** One leaf of a task that is made of several. */
export interface TaskItem {
  id: string;
  text: string;
  closed: boolean;
  /** It asks for tests that fail. */
  red?: true;
}

/** A task as its backlog describes it, whatever the format. */
export interface TaskSpec {
  id: string;
  title: string;
  description: string;
  /** Lower starts first. */
  priority: number;
  phase: string;
  dependencies: string[];
  keyFiles: string[];
  criteria: string[];
  /** Prompt text only: whilly never runs these. */
  testSteps: string[];
  requirement: string;
  agent: string | null;
  model: string | null;
  /** Each of these agents does it, and one's work lands. */
  bestOf?: string[];
  /** Run after the checks in the settings, for this task alone. */
  checks: string[];
  /** In a fleet, it goes only to a machine that has them all. */
  tags?: string[];
  /** It needs a person's approval before it lands, whatever the settings say. */
  review?: true;
  /** On a job from `whilly do`, which a person attends, and lands or drops: the client's name for it. */
  quick?: string;
  /** It is in no backlog, and carries the landed branch to the plan's pull request. */
  carrier?: true;
  /** It is in no backlog, and brings this commit of the base into the landed branch. */
  reconciles?: string;
  /** It is in no backlog, and stands for one question about the backlog at this path. */
  inquiry?: string;
  /** The GitHub issue that it is. Without a `url` it is known only by its id, as `GH-12` is. */
  issue?: { number: number; url?: string };
  /** The key of the Jira ticket that it is. */
  ticket?: string;
  /** The repository that the ticket is for, such as `acme/shop`. */
  repo?: string;
  /** Its text is from a tracker, where anyone may have written it. */
  untrusted?: true;
  /** Its headings and parents: background, and no part of its own text. */
  context?: string;
  /** The id of the phase or parent that it is, or is in. */
  group?: string;
  items?: TaskItem[];
}

/** For a task of whilly's own, which no backlog describes. */
export const bareSpec = (id: string, title: string, description: string): TaskSpec => ({
  ...{ id, title, description, priority: 0, phase: "", requirement: "", agent: null, model: null },
  ...{ dependencies: [], keyFiles: [], criteria: [], testSteps: [], checks: [] },
});

/** The items that are left to do. A task that runs with none left is being done again. */
export function itemsToDo({ items = [] }: TaskSpec): TaskItem[] {
  const open = items.filter(({ closed }) => !closed);
  return open.length > 0 ? open : items;
}

/** Tells one wording of a task from another. Its status, place and line breaks are no part of that. */
export function wordingOf({ description, criteria, items }: TaskSpec): string {
  const texts = items?.map(({ text }) => text) ?? [description, ...criteria];
  return shortHash(texts.join(" ").replace(/\s+/g, " "), 12);
}

export interface Check {
  name: string;
  command: string;
  /** A failure of the check only warns. */
  optional?: true;
  /** Where the check was given, if not in the settings. */
  source?: string;
  /** It is skipped for a change to none of these, which are patterns as in `.gitignore`. */
  paths?: string[];
  /** It needs nothing that another check makes, and runs beside them. */
  independent?: true;
  /** `WorkspaceCommand.writes`. */
  writes?: string[];
}

/** One run of one check. */
export interface CheckResult extends Partial<Check> {
  name: string;
  /** In a step of the task's own, on a commit that is no one task's, or because a person asked. */
  place: "worktree" | "queue" | "asked";
  passed: boolean;
  /** Such as "exited with code 1". */
  ending: string;
  tookMs: number;
  log: string;
  exitCode?: number | null;
  timedOut?: true;
  /** The shell guard's rule that kept it from running. */
  blocked?: string;
  failing?: Failing;
}

/** The tests that have failed in one run of a check. Only the first are named. */
export interface Failing {
  names: string[];
  count: number;
}

export const describeFailing = ({ names, count }: Failing, most = 3): string =>
  `${names.slice(0, most).join("; ")}${count > most ? `; and ${count - most} more` : ""}`;

/** A required check that failed, and then passed on the same files. */
export interface Flake {
  name: string;
  place: CheckResult["place"];
  /** How often it failed first. */
  failures: number;
  /** `ending` and `log` are of the first failure. */
  ending: string;
  log: string;
}

/** What "done" means in a run. */
export interface Policy {
  checks: Check[];
  optionalChecks: Check[];
  /** They run on the whole of the landed work, before it is merged. */
  mergeChecks?: Check[];
  /** What waits for a person's approval of every task. */
  review: "land" | "merge" | null;
  protected: string[];
  /** A task's tick is in its commit, and the checkout's backlog is left alone. */
  ticksLand?: true;
  /** Set if work is delivered by pull request. With `approval`, a person sees a whole plan's before it is opened. */
  pr?: { per: "task" | "plan"; approval: boolean; ciChecks: Check[] };
  profile: {
    id: string;
    type: string;
    guidance: string[];
    reviewPoints: string[];
    channel: string | null;
    reviewStage: string | null;
    idleStages: string[];
    /** What it asks for that whilly does not do. */
    unmet: string[];
  };
}

/** Something in a change that a person should look at. */
export interface Concern {
  kind:
    | "protected"
    | "check_changed"
    | "test_deleted"
    | "test_skipped"
    | "secret"
    | "own_secret"
    | "huge"
    | "vendored"
    | "unscanned";
  path: string;
  line?: number;
}

export interface Approval {
  by: string;
  atMs: number;
  /** The commit that they were shown. */
  commit: string;
}

export const REPORT_STATUSES = ["complete", "partial", "failed", "blocked", "human_loop"] as const;

/** What an agent or a person says about one turn. */
export interface Report {
  status: (typeof REPORT_STATUSES)[number];
  message: string;
  /** The message that it gives for the task's commit. */
  commit?: string;
  /** A new account of the whole task, from a turn that mends a part. */
  summary?: string;
  /** A failure that another attempt cannot mend. */
  final?: boolean;
  /** whilly wrote this report, for an agent that gave none. */
  cutOff?: true;
}

/** What one agent step may use. `turns` counts model calls. */
export interface Limits {
  budgetUsd: number;
  turns: number;
  wallMs: number;
}

/** What a person says of a parked task. */
export interface Decision {
  verdict: "approved" | "rejected" | "commented";
  text: string;
  by: string;
  /** The client's name for it. A client whose controller dies before it answers asks again. */
  message?: string;
}

/** A rejection with a note is a request for changes, and to approve what has landed is to keep it. */
export function wordFor({ verdict, text }: Pick<Decision, "verdict" | "text">, { landed = false } = {}): string {
  if (verdict === "approved" && landed) return "kept";
  return verdict === "rejected" && text ? "sent back" : verdict;
}

export interface Usage {
  costUsd: number | null;
  inputTokens: number;
  outputTokens: number;
  /** It stands for signals that whilly could not read, and that may have reported spending. */
  unread?: true;
}

/** Why a task wants a person. */
export interface Need extends StoredMessage {
  kind:
    | "question"
    | "permission"
    | "dialog"
    | "draft"
    | "stalled"
    | "limit"
    | "auth"
    | "handoff"
    | "bad_result"
    | "blocked"
    | "decision"
    | "approval"
    | "refused"
    | "pull_request"
    | "ci"
    | "outage"
    | "fault";
  /** The step goes on looking, and clears the need by itself. */
  watched?: true;
  /** A question in a dialog, which any message would answer. */
  modal?: boolean;
  /** Its agent has exited, or nobody is at the panes. It parks the task until someone answers. */
  parked?: boolean;
  /** The id by which `permit` and `deny` answer it. With one, `params.wanted` says what for. */
  request?: string;
  /** The agent's request that this is the id of. */
  asked?: AgentRequest;
}

/** Whether the need ends with nobody's help. */
export const isPassing = ({ kind }: Pick<Need, "kind">): boolean =>
  kind === "limit" || kind === "ci" || kind === "outage";

/** Something that cut a turn short through no fault of the agent's. It costs no attempt. */
export type Setback =
  /** A `reserve` is no limit of the service's, but `max_usage_percent`. It holds only while the settings say so. */
  { kind: "limit" | "transient"; untilMs: number; reserve?: true } | { kind: "auth" };

/** How much of one window of a subscription's quota is used. */
export interface Quota {
  percent: number;
  resetsAtMs: number;
}

/** Something for the agent to hear after its opening prompt. All but a `steer` are whilly's own. */
export interface AgentMessage {
  id: string;
  kind: "steer" | "feedback" | "nudge" | "continue";
  text: string;
  /** For a nudge: what the agent had said with no result, which may be its account of the work. */
  after?: string;
  /** A conversation's id. With none it goes to the task's leading one. */
  to?: string;
}

/** What each isolation means for the rest of whilly. */
export const ISOLATIONS: Record<Isolation, { inPlace: boolean; hasBaseBranch: boolean }> = {
  worktree: { inPlace: false, hasBaseBranch: true },
  copy: { inPlace: false, hasBaseBranch: false },
  /** Tasks take turns in the person's own folder, so there is no other place for a branch, a check or a revert. */
  none: { inPlace: true, hasBaseBranch: false },
};
