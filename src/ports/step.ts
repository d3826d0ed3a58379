import type { Sha } from "../core/events.ts";
import type { ExpressionScope } from "../core/expressions.ts";
import type { Message } from "../core/messages/message.ts";
import type { Candidate, Choice, Lane, Outcome, PipelineNode, StepResult } from "../core/pipeline.ts";
import type { Check, Concern, Decision, Limits, Need, Policy, Report, TaskSpec } from "../core/task.ts";
import type { Permissions } from "./adapter.ts";
import type { Parameters, PluginContext } from "./plugin.ts";
import type { PullRequest } from "./pull-request.ts";
import type { Planner } from "./question.ts";
import type { CommandResult, Rewrite, Sealed, Workspace } from "./workspace.ts";

/** One kind of step: a plugin's, with more that only whilly's own steps may use. */
export interface Step {
  params?: Parameters;
  /** Its first parameter may stand alone, as text. */
  shorthand?: boolean;
  edits?: boolean;
  /** It proves nothing without `checks`, so a run that has none is refused. */
  needsChecks?: boolean;
  /** The step lands the work, so no `land` is added at the pipeline's end. */
  lands?: boolean;
  /** The step opens a pull request, by which the pipeline then lands. */
  publishes?: boolean;
  /** It takes a `do:` for each comment. With none given, the last agent before it answers. */
  takesComments?: boolean;
  /** Turns what the file says into what `run` gets, as the pipeline is read. Such a step fills its own `{{ }}`. */
  prepare?(given: SourceNode, reader: StepReader): Prepared;
  /** See `PluginStep.run`. A red check is a result, not a throw. */
  run(context: StepContext): Promise<StepResult>;
}

/** A value in a pipeline or an agent file, with its place. */
export interface SourceNode {
  readonly value: unknown;
  /** As it is shown, from the repository's root. */
  readonly file: string;
  at(key: string | number): SourceNode;
  /** Throws a `UserError` that names the file and the line. `offset` is into a text. */
  fail(message: string, offset?: number): never;
}

export interface StepReader {
  /** The text, once its `{{ }}` are found sound. */
  template(spot: SourceNode): string;
  /** The name, once a prompt file is found to have it. */
  prompt(spot: SourceNode): string;
  /** The file that this value names. */
  open(spot: SourceNode): { text: string; file: string };
  /** Notes an agent that the pipeline needs; null for the default one. */
  needsAgent(name: string | null, spot: SourceNode): void;
  warn(text: string): void;
}

export interface Prepared extends Pick<PipelineNode & { type: "step" }, "params" | "label"> {
  edits?: boolean;
  publishes?: boolean;
  /** The names of its outputs, where they are known. */
  outputs?: string[];
}

export interface StepContext extends PluginContext {
  task: TaskSpec;
  previous: StepResult | null;
  /** What its expressions read. */
  scope(): ExpressionScope;
  /** The outcomes that a wire would take somewhere. */
  wired: Outcome[];
  /** The steps that have ended in this execution, oldest first. */
  history: { kind: string; result: StepResult }[];
  /** How often each class of failure has come up in this plan. */
  planFailures: ReadonlyMap<string, number>;
  /** The required checks, from the user's settings and backlog. */
  checks: Check[];
  checkTimeoutMs: number;
  policy: Policy;
  /** What a person has said on having the task run again, and the patch that it has landed, if any. */
  sentBack(): Promise<{ text: string; patch: string } | null>;
  /** Why the shell guard refuses the task; null if it does not. */
  guardTask(): string | null;
  /** What each of the task's dependencies reported when it landed. */
  dependencies: { task: TaskSpec; message: string }[];
  /** The lessons that a person has approved. */
  lessons(): string[];
  /** A prompt template, by name. */
  template(name: string): string;
  /** The workspace of the step's branch, or of another lane: made, repaired and set up as needed. */
  workspace(lane?: Lane): Promise<Workspace>;
  hasWorkspace(lane: Lane): boolean;
  /** Takes the work that its workspace was started on out of it, where that never landed, and brings in what has. */
  catchUp(): Promise<void>;
  /** Keeps a lane's work as a branch that has this name in it, and says why it did not land. */
  keepAside(commit: Sha, name: string, why: string): Promise<void>;
  /** Makes this candidate's reports the task's. `how` says who has chosen it. */
  choose(candidate: Candidate, how: string): void;
  patchOf(work: Sealed): Promise<string>;
  /** Removes a lane's workspace, whose work up to this commit is safe elsewhere. */
  release(lane: Lane, commit: Sha): Promise<void>;
  /** Borrows a conversation for one turn, and waits for its result. */
  turn(workspace: Workspace, request: TurnRequest): Promise<Report>;
  /** Parks the task until a person decides. `name` tells one request of this step from another. */
  review(name: string, request: ReviewRequest): Promise<Decision & { commit: Sha }>;
  /** Waits, from when this was first called. */
  sleep(ms: number): Promise<void>;
  nowMs(): number;
  /** Waits that long with this need, which holds no slot, or until a person decides. With none, the task is at work again. */
  pause(ms: number, need?: Need): Promise<void>;
  notice(text: string): void;
  /** What to merge into the work to bring it up to date: the landed branch, or the base that the task is to bring in. */
  upstream(): Promise<Sha>;
  /** The latest subjects in the repository's log; null if the agent has no commit message to write. */
  logStyle(): Promise<string[] | null>;
  /** Puts the work and its message to the repository's hooks. Null if they take it. */
  runHooks(work: Sealed): Promise<Failure | null>;
  /** Lends the body a clean room that holds exactly this commit, set up. `base` is the commit under it. */
  inCleanRoom<T>(commit: Sha, base: Sha, body: (room: Workspace) => Promise<T>): Promise<T>;
  /** Runs the checks in a clean room, on the work merged with all that is to land before it. The queue trusts a pass. */
  verify(work: Sealed): Promise<Verification>;
  /**
   * Finds out whether the work is to blame for a failure, by trying its base, and returns what the agent should know of
   * that. Where no agent could mend it, this parks the task and does not return.
   */
  blame(failure: Failure, base: Sha): Promise<string>;
  /** What in the work's change needs a person's approval before it reaches their branch. */
  flagsIn(work: Sealed): Promise<Concern[]>;
  changesNothing(work: Sealed): Promise<boolean>;
  /** Whether a failure of this step goes back to a program that has worked on the task. */
  returnsToAgent: boolean;
  /** What an agent of the task has been refused, if anything. */
  refused: string | null;
  /** Notes how the person's checkout stands, and gives the way to ask which of its files have changed since. */
  watchCheckout(): Promise<() => Promise<string[]>>;
  /** Hands a commit to the landing queue, and waits for its verdict. */
  land(work: Sealed): Promise<LandingVerdict>;
  planner: Planner;
  pull: PullRequest;
  /** Lets a person decide here on what the pull request holds, and gives their decision if there is one yet. */
  reviewPull(): Promise<Decision | null>;
}

/** Who takes a turn, and on what terms. What is left out is the task's or the settings' choice. */
export interface Role {
  runner?: string;
  headless?: boolean;
  /** Under a `best_of`: the agent whose lane it is. */
  contestant?: string;
  /** A person is at its pane. */
  attended?: boolean;
  /** The agent has a question to answer, and no task to do. */
  asked?: boolean;
  model?: string;
  permissions?: Permissions;
  tools?: string[];
  /** For all the turns of one step. */
  limits?: Limits;
}

export interface TurnRequest {
  role: Role;
  /** Turns with the same seat are one conversation. */
  seat: string;
  /** Which of its step's turns this is, from 0. */
  part: number;
  /** The whole task, for an agent that has not seen it. */
  brief: string;
  /** The same for a person. */
  handoff?: string;
  /** What went wrong last time. It follows the brief. */
  feedback: string | null;
  /** All that an agent is told which has had an earlier turn. */
  followUp: string;
  /** Leave the old conversation behind and begin a new one. */
  fresh: boolean;
  /** The work has come back, so its report is of a repair and not of the whole task. */
  repairs?: boolean;
  /** A charged turn is an attempt. */
  charged: boolean;
  /** The turn's report is not the account of the task's work. */
  aside: boolean;
  /** A call for a person ends the turn, instead of parking the task in it. */
  unparked: boolean;
}

export interface ReviewRequest {
  text: string;
  work: Sealed;
  reason: "review" | "protected" | "changed" | "stage";
  /** The work is one of these, any of which a person may have shown instead. */
  among?: Choice[];
  /** The person's answer binds no tree. */
  question?: true;
}

export interface Failure {
  summary: string;
  output: string;
  /** The check that has failed, with those before it, and how it went. A set-up's failure has none. */
  run?: { check: Check; before: Check[] } & Pick<CommandResult, "log" | "timedOut" | "failing" | "denial">;
  /** With this, the run says nothing about the commit, whichever way it went. */
  rewrite?: Rewrite;
}

export interface Verification {
  /** The landed branch's commit that the work was merged with; null if the work was checked by itself. */
  onto: Sha | null;
  failure: Failure | null;
  /** How each optional check that failed ended. */
  warnings: string[];
}

/** `onto` is the landed branch's commit that the work was tried against. */
export type LandingVerdict =
  | { type: "landed"; commit: Sha | null }
  | { type: "unapproved"; reason: ReviewRequest["reason"] }
  | { type: "conflict"; onto: Sha; files: string[] }
  | { type: "red"; onto: Sha; failure: Failure };

/** The work has failed for a reason that is none of its own. Its step runs anew once a person has mended that. */
export class NotItsFault extends Error {
  constructor(readonly why: Message) {
    super(why.text);
  }
}
