import type {
  AgentLaunch,
  Landing,
  LocalFile,
  QueuedCommit,
  Rewind,
  RunTerms,
  Scope,
  SessionAddress,
  Sha,
  Stack,
  StepAddress,
  TerminalRole,
  Used,
} from "./events.ts";
import type { ChecksState } from "./fold/checks.ts";
import type { Stacking, TimeSplit } from "./fold/time.ts";
import type { Reason } from "./messages/message.ts";
import type { Choice, PipelineNode, StepResult } from "./pipeline.ts";
import type { Planned } from "./planning.ts";
import type { Pull } from "./pull.ts";
import type { RequestAnswer } from "./requests.ts";
import type {
  AgentMessage,
  Check,
  CheckResult,
  Concern,
  Decision,
  LeftOut,
  Need,
  Policy,
  Quota,
  Reading,
  Report,
  Setback,
  Status,
  TaskSpec,
  Ticks,
} from "./task.ts";

/** Everything whilly knows about a repository: the fold of its journal. */
export interface State {
  seq: number;
  /** Where the repository was when the lock was last taken. */
  root: string | null;
  /** The time of the last event. */
  atMs: number;
  /** When the machine last woke from a sleep. */
  wokeAtMs: number;
  /** The state's times are by the steady clock. Add this to one for its time of day. */
  skewMs: number;
  /** The last process to take the lock, until it gives the lock back. Still set after a crash. */
  holder: string | null;
  run: RunState | null;
  paused: ({ cause: "person" | "auth"; reason: string; by?: string; why?: string; atMs: number } & Reason) | null;
  /** Transient errors in a row, over all agents, and until when they keep every launch back. */
  errorStreak: number;
  backOffUntilMs: number;
  /** When each agent's usage limit resets. */
  limitedUntilMs: Map<string, number>;
  /** The last that was recorded of each agent's subscription, by window. */
  quotas: Map<string, Map<string, Quota>>;
  latestPlan: string | null;
  plans: Map<string, PlanState>;
  /** All that agents have ever proposed, so that none is put to a person twice. */
  lessons: Map<string, { text: string; task: string; settled: boolean }>;
  /** By key: how each Jira ticket stood when a poll of it was last kept. */
  tickets: Map<string, { context: string; comment: string | null }>;
  /** By path: what has been spent on planning each backlog that has yet to run. */
  earlyPlanningUsd: Map<string, number>;
  checks: ChecksState;
  /** By ref: what agents wrote and did not land. */
  keptWork: ReadonlyMap<string, Scope & { what: string }>;
  /** Workspaces, terminals and conversations are listed only while they exist. */
  workspaces: ReadonlyMap<string, WorkspaceState>;
  terminals: ReadonlyMap<string, TerminalState>;
  conversations: ReadonlyMap<string, ConversationState>;
}

export interface RunState {
  holder: string | null;
  pid: number;
  /** The plan that it was started for, and then those that have joined it. */
  plans: string[];
  /** Null without tmux. */
  session: SessionAddress | null;
  /** `ms` was used before `startedAtMs`; `turns` is kept up to date. */
  used: Used;
  /** Why a task that could start does not. */
  held: string | null;
  stuck: boolean;
  closing: boolean;
  time: TimeSplit;
  stacking: Stacking;
  /** Null for a run whose whilly did not record them. */
  terms: RunTerms | null;
  startedAtMs: number;
  end: ({ atMs: number; exitCode: number; offerMerge: boolean } & Reason) | null;
  notices: { text: string; atMs: number }[];
}

export interface PlanState extends Scope {
  plan: string;
  generation: number;
  /** The backlog, relative to the repository's root. */
  path: string;
  /** The settings given as flags, which `resume` and `merge` go on using. */
  flags: Record<string, unknown>;
  /** The checks of its latest run. */
  checks: Check[];
  policy: Policy | null;
  /** Its latest run left nothing to do. */
  finished: boolean;
  /** It has run in this checkout under a journal that is gone, so only git knows what has landed. */
  ranBefore: boolean;
  /** The commit that the person's checkout was on when the backlog was last read or written. */
  seenHead: Sha | null;
  /** The time of day at which a status was last read from the backlog or written to it. */
  seenAtMs: number;
  /** The latest trees on which required checks passed in a clean room, each with the command lines that ran. */
  proofs: Map<Sha, string[]>;
  /** By task, in the order of landing. Read it with `queueOf`. */
  queue: Map<string, QueuedCommit | null>;
  /** Whether each of the latest first attempts has passed. */
  firstAttempts: boolean[];
  /** How its latest run read the backlog. Commands go on reading it so. */
  reading: Reading;
  /** The last commit of the base that the landed branch took in. */
  baseCommit: Sha | null;
  /** The branch that the work merges into; null on a detached HEAD. */
  base: string | null;
  /** Where whilly last put the landed branch. */
  tip: Sha | null;
  /** Where the branch still is, if whilly ended between recording a new base and moving it. */
  formerTip?: Sha | null;
  /** The landed branch has commits that the base lacks. */
  ahead: boolean;
  lastLanded: string | null;
  /** What its tasks have cost, those that have left the backlog too. Null if none has reported that. */
  costUsd: number | null;
  /** What it had cost when it was last finished. The budget counts from there. */
  settledUsd: number;
  /** What Python Whilly had spent on it. */
  carriedUsd: number | null;
  /** What has been spent on it outside its tasks: its PRD, its analysis. */
  planningUsd: number | null;
  /** The causes of failure, in their words, that a person has been told of and has chosen to go on with. */
  waived: Set<string>;
  /** How often each class of failure has come up. */
  failures: Map<string, number>;
  /** The ids now in the backlog, in its order. `tasks` also remembers those that have left it. */
  order: string[];
  /** The ids of the tasks that have an execution. */
  underWay: Set<string>;
  tasks: Map<string, TaskState>;
}

export interface TaskState extends Scope, Planned {
  plan: string;
  generation: number;
  task: string;
  spec: TaskSpec;
  /** The status while no pipeline runs. Read `statusOf` instead. */
  resting: Status;
  /** The status last seen in the backlog: only a change from this is a person's edit. */
  seen: Status | null;
  ticks: Ticks | null;
  leftOut: LeftOut | null;
  /** What it said when it last started: its wording, and the items that were left to do. */
  assignment: { wording: string; items?: string[] } | null;
  /** The task's text has changed since its agent was given it. */
  edited: boolean;
  /** The text that it last started with, if the backlog has changed that since. */
  formerSpec: TaskSpec | null;
  slug: string | null;
  execution: Execution | null;
  rewind: Rewind | null;
  /** The hosts that a person has let its sandboxes reach. */
  permittedHosts?: string[];
  /** The conversation that a person's messages go to: one with an open turn, or else the last that had one. */
  lead: string | null;
  attempts: number;
  costUsd: number | null;
  /** Some of its spending had no price, so `costUsd` is too low or null. */
  unpriced: boolean;
  /** In the order they were queued. `heard` means that the agent has confirmed it. */
  messages: Map<string, AgentMessage & { stage: "queued" | "sending" | "sent" | "heard" }>;
  tokens: { input: number; output: number };
  /** One entry for each agent and model that it has paid for. */
  spending: Spending[];
  /** The agent that a person has chosen for it, over the backlog's and the settings'. */
  assignee: string | null;
  /** Where its agents work, or last did, in a run with a fleet. */
  machine: string | null;
  /** The event that put it there. */
  placedSeq: number;
  /** Who worked on it last. A null model is the agent's own choice. */
  worker: { agent: string; model: string | null } | null;
  /** The latest result of each check in each place, oldest first. */
  checks: (CheckResult & { atMs: number })[];
  /** The log of every terminal that it has had, oldest first. */
  logs: { role: TerminalRole; path: string; atMs: number }[];
  /** What its latest execution did, and from when: a kind of step, or one of `IDLE_PHASES`. */
  phases: { doing: string; atMs: number }[];
  /** Since when it has wanted a person, without a break. */
  needySinceMs: number | null;
  startedAtMs: number | null;
  endedAtMs: number | null;
  /** Why it ended as it did. */
  reason: string | null;
  /** The last thing its agent reported. */
  report: Report | null;
  /** Its agent's account of the whole work, which no repair replaces. Reviewers and dependents are told it. */
  summary: string;
  /** The last that its agent has given for the commit that is to come. */
  commitMessage: string | null;
  landing: Landing | null;
  /** The person's commit that holds its work on the base, where that is not the commit that landed. */
  mergedAs: Sha | null;
  /** Its latest pull request. */
  pull: Pull | null;
  /** What stood out in its change, when that was last looked at. */
  concerns: Concern[];
  /** What people have told its agents. */
  steers: { text: string; atMs: number }[];
  /** Every commit that it has landed, oldest first. */
  commits: LandedCommit[];
  /** A commit of its own that may or may not have reached the landed branch. */
  proposal: (Landing & { seq: number }) | null;
  /** The task's landed commits that wait for review before the merge. */
  unreviewed: Sha[];
  /** The clients' names for the decisions that it has taken. A client whose controller dies asks again. */
  handledRequests: Set<string>;
  /** What people have said of its landed work. */
  verdicts: Decision[];
  /** The last of the `verdicts`, if it asks for more, until the task has landed again. */
  sentBack: (Decision & { undo?: true }) | null;
}

export interface LandedCommit extends Landing {
  commit: Sha;
  /** The event that landed it. */
  seq: number;
  attempts: number;
  concerns: Concern[];
  summary: string;
  /** A person has looked at it, and keeps it. */
  kept: boolean;
}

export interface Spending {
  /** Null where it was not recorded. */
  agent: string | null;
  model: string | null;
  costUsd: number | null;
  unpriced: boolean;
  tokens: { input: number; output: number };
}

/** One pass of a task through its pipeline. */
export interface Execution {
  pipeline: PipelineNode;
  byPerson: boolean;
  /** The name that its pipeline gives its branch. */
  branch: string | null;
  costUsd: number;
  /** Since the last result, whichever agent had them. The back-off grows with it. */
  setbacks: number;
  /** The steps that have been charged an attempt. A step that changes agent is not charged again. */
  charged: Set<string>;
  steps: Map<string, StepState>;
  /** What its agents have reported of their work, the oldest first. */
  accounts: Account[];
  /** By source: a conversation's id, or a step's key. */
  needs: Map<string, Need>;
  /** The step that each conversation last worked for. */
  borrowers: Map<string, string>;
  /** The files of its pipeline, which it may not change unreviewed. */
  ownFiles: string[];
  reviews: Map<string, Review>;
  /** The comments that came while another was being answered. */
  comments: Decision[];
  /** Trees on which checks passed, each with the command lines that ran. */
  proofs: Map<Sha, string[]>;
  stack: Stack | null;
  hooksPassed: { tree: Sha; given: string; message: string } | null;
  /** The first command or tool that an agent which was to edit was refused. */
  refused: string | null;
}

export interface Review {
  step: string;
  commit: Sha;
  tree: Sha;
  question: boolean;
  pull?: Sha;
  among?: Choice[];
  decision: (Decision & { atMs: number }) | null;
}

export interface Account {
  step: string;
  repairs: boolean;
  report: Report;
  worker: TaskState["worker"];
}

export interface StepState {
  kind: string;
  notes: Map<string, unknown>;
  result: StepResult | null;
}

export interface WorkspaceState extends Scope {
  id: string;
  path: string;
  /** Null for a checkout of whilly's own. */
  branch: string | null;
  base: Sha;
  port: number;
  /** The workspace's ports after the first. */
  morePorts: number[];
  /** A set-up has begun in it, and no teardown has followed. */
  isSetUp: boolean;
  /** Which set-up made it ready; null if that is not on record. */
  setup: string | null;
  /** The event that planned it, which tells it from an earlier one in the same place. */
  seq: number;
  ready: boolean;
  /** It was made before its task started, and holds nobody's work. */
  ahead: boolean;
  /** For a clean room: the step that has it, and finds it again after a restart. */
  heldBy: StepAddress | null;
  /** The last commit that was merged in to cross a rewrite of the base. */
  bridge: Sha | null;
  localFiles: LocalFile[];
  /** What git ignored there once it was set up. */
  ignored: string[];
  conflicts: string[];
  /** The copy that a worker has. `seq` is the event that lent it, and `round` counts its teardowns. */
  loan: { machine: string; lease: string; seq: number; setup: string | null; round: number } | null;
  /** Why it was not removed after its task landed. */
  kept: string | null;
}

export interface TerminalState extends Scope {
  id: string;
  /** A conversation's id, or a command's key. */
  owner: string;
  role: TerminalRole;
  log: string;
  agent: AgentLaunch | null;
  pane: string | null;
  /** The worker that it is on; null if it is here. */
  machine: string | null;
  ready: boolean;
  /** The agent has confirmed its opening prompt. */
  prompted: boolean;
  /** The answers to its agent's requests, by the requests' ids. */
  answers: Map<string, { answer: RequestAnswer; stage: "recorded" | "delivered" | "missed" }>;
  /** The last answer, until its agent shows that it has left the dialog. */
  unheard: RequestAnswer | null;
  /** The entries that `allow` has gained since it was launched. */
  allowedSince: string[];
  /** Moved on by any time that the machine has slept since. */
  plannedAtMs: number;
}

export interface ConversationState extends Scope {
  id: string;
  agent: string;
  model: string | null;
  /** Steps that ask for the same seat share a conversation. */
  seat: string;
  /** It is headless whatever the run is. */
  headless: boolean;
  /** A person is at its pane, whatever the run is. */
  attended: boolean;
  person: boolean;
  /** Its agent file gives it a budget. */
  limited: boolean;
  /** It is about a question, which its agent answers in its last message. */
  asked: boolean;
  folder: string;
  /** The agent's own id for it, by which a relaunch continues it. */
  session: string | null;
  setback: Setback | null;
  signalOffset: number;
  turn: Turn | null;
}

export interface Turn {
  number: number;
  step: string;
  /** `repairs`, `part`, `aside` and `unparked` are as in `TurnRequest`. */
  repairs: boolean;
  part: number;
  aside: boolean;
  unparked: boolean;
  /** Over all the turns of its step, as `workedMs` is. */
  costUsd: number;
  calls: number;
  /** Null while the turn is open. */
  report: Report | null;
  /** How often its agent vanished. */
  losses: number;
  /** The turn has had its one nudge, or a person has taken the lead. */
  nudged: boolean;
  /** What its agent had said before that nudge. */
  saidBefore: string;
  /** Time with a living agent that waited for nobody, up to `workingSinceMs` if it is at work now. */
  workedMs: number;
  workingSinceMs: number | null;
}

export const emptyState = (): State => ({
  seq: 0,
  root: null,
  atMs: 0,
  skewMs: 0,
  wokeAtMs: 0,
  paused: null,
  errorStreak: 0,
  backOffUntilMs: 0,
  limitedUntilMs: new Map(),
  quotas: new Map(),
  holder: null,
  run: null,
  latestPlan: null,
  plans: new Map(),
  lessons: new Map(),
  tickets: new Map(),
  earlyPlanningUsd: new Map(),
  checks: { waiting: [], flakes: [], redOnBase: new Map(), streaks: new Map() },
  keptWork: new Map(),
  workspaces: new Map(),
  terminals: new Map(),
  conversations: new Map(),
});
