import type { Sha } from "../core/events.ts";
import type { StepResult } from "../core/pipeline.ts";
import type { Check, Report, TaskSpec } from "../core/task.ts";
import type { Sealed, Workspace } from "./workspace.ts";

/**
 * One kind of step. After a crash `run` is called again from the top with the same context, so each effect in it
 * must be safe to repeat or sit inside `once`. A red check is a result; a throw parks the task as `blocked`.
 */
export interface Step {
  run(context: StepContext): Promise<StepResult>;
}

export interface StepContext {
  task: TaskSpec;
  params: Record<string, unknown>;
  /** The outcome that sent the work round again; null the first time through. */
  previous: StepResult | null;
  /** The steps that have ended in this execution, oldest first. */
  history: { kind: string; result: StepResult }[];
  /** How often each class of failure has come up in this plan. */
  planFailures: ReadonlyMap<string, number>;
  /** The required checks, from the user's settings and backlog. */
  checks: Check[];
  checkTimeoutMs: number;
  /** What each of the task's dependencies reported when it landed. */
  dependencies: { task: TaskSpec; message: string }[];
  /** A prompt template, by name. */
  template(name: string): string;
  /** Runs the effect and journals its JSON value. When the step is run again, that value is returned instead. */
  once<T>(name: string, effect: () => Promise<T>): Promise<T>;
  /** The task's workspace: made, repaired and set up as needed. */
  workspace(): Promise<Workspace>;
  /** Borrows the task's conversation for one turn, and waits for its result. A step has one turn. */
  turn(workspace: Workspace, request: TurnRequest): Promise<Report>;
  /** Tells the landing queue that these command lines passed on this tree. */
  prove(tree: Sha, commands: string[]): void;
  /** Hands a commit to the landing queue, and waits for its verdict. */
  land(work: Sealed): Promise<LandingVerdict>;
}

export interface TurnRequest {
  /** The whole task, for an agent that has not seen it. */
  brief: string;
  /** What went wrong last time. A living agent is told only this. */
  feedback: string | null;
  /** Leave the old conversation behind and begin a new one. */
  fresh: boolean;
  /** A charged turn is an attempt. */
  charged: boolean;
}

export interface Failure {
  summary: string;
  output: string;
}

/** `onto` is the landed branch's commit that the work was tried against. */
export type LandingVerdict =
  | { type: "landed"; commit: Sha | null }
  | { type: "conflict"; onto: Sha; files: string[] }
  | { type: "red"; onto: Sha; failure: Failure };
