import type { Clarification, Refusal } from "../core/planning.ts";
import type { Draft } from "./format.ts";

/** What an answer says, or what is wrong with it, in words for the agent that gave it. */
export type AnswerVerdict<T> = { value: T } | { fault: string };

/** Something that an agent is asked, and answers by reading alone. */
export interface Question<T = unknown> {
  /** The name of the question's prompt file. */
  name: string;
  /** For the person who waits, such as "writing the PRD". */
  doing: string;
  /** What fills the prompt's `{{ }}`. */
  values: Record<string, string>;
  /** How to answer. It follows the prompt, so that no project's own prompt can lose it. */
  format: string;
  read(message: string): AnswerVerdict<T>;
  /** A quick judgement, for `gate_model`. */
  cheap?: true;
  /** A person talks with the agent in its pane, for as long as they like. */
  attended?: true;
  /** The answer holds whatever the repository comes to contain. */
  timeless?: true;
}

/** `kept` is the file that holds the last answer, if there was one. */
export type QuestionReply<T> = { value: T; cached: boolean } | { failure: string; kept?: string };

/** What a step may do about its task before, or in place of, the work. */
export interface Planner {
  ask<T>(question: Question<T>): Promise<QuestionReply<T>>;
  /** The task is for an agent, and no agent has landed anything for it. */
  readonly isUntried: boolean;
  readonly clarifications: Clarification[];
  /** What the task has agreed with the tasks that run beside it. */
  readonly contracts: string[];
  refuse(refusal: Refusal): void;
  enter(stage: string): void;
  /** Whether whilly may put parts in its place. No part is split again. */
  canSplit(): boolean;
  /** Does so, unless that has been done, and returns their ids. */
  split(parts: Draft[]): string[];
}
