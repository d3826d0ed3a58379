import type { Question } from "../../ports/question.ts";
import { orchestrate } from "./orchestrate.ts";
import { interview, prd } from "./prd.ts";
import { split } from "./split.ts";
import { tasks } from "./tasks.ts";
import { challenge, triz } from "./triz.ts";

/** Those that can be asked outside a task. Their input is JSON, so that a client can hand it to the controller. */
const QUESTIONS = { prd, interview, tasks, split, orchestrate, triz, challenge };

export type QuestionName = keyof typeof QUESTIONS;
export type InputOf<Name extends QuestionName> = Parameters<(typeof QUESTIONS)[Name]>[0];
export type AnswerTo<Name extends QuestionName> =
  ReturnType<(typeof QUESTIONS)[Name]> extends Question<infer Value> ? Value : never;

export const questionOf = <Name extends QuestionName>(name: Name, input: InputOf<Name>) =>
  (QUESTIONS[name] as (input: InputOf<Name>) => Question<AnswerTo<Name>>)(input);
