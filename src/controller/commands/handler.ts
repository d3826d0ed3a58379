import * as z from "zod";
import { assertDefined } from "../../core/errors.ts";
import { taskOf } from "../../core/queries.ts";
import type { PlanState, TaskState } from "../../core/state.ts";
import type { Job } from "../../ports/job.ts";
import type { Context } from "../context.ts";
import type { ReadingSettings } from "../preview.ts";

export interface Answer<Data = unknown> {
  exitCode: number;
  text: string;
  data?: Data;
}

/** What a command gives when it has more to say than a text. The exit code is 0 unless it says otherwise. */
export type CommandOutcome<Data = unknown> = Partial<Answer<Data>> & Pick<Answer, "text">;

export interface Commanded {
  stop(): void;
  /** Makes the controller keep this plan's backlog up to date. */
  serve(plan: string): Promise<void>;
  /** Takes the backlog into the run. False if no run is going, or it is ending. */
  join(path: string, flags: Record<string, unknown>, reading: ReadingSettings): Promise<boolean>;
  /** Takes the base's new commits into the plan's landed branch. */
  sync(plan: PlanState): Promise<void>;
}

export type CommandContext = Context & { controller: Commanded; job: Job };

type InputFor<Shape extends z.ZodRawShape> = keyof Shape extends never ? object : z.output<z.ZodObject<Shape>>;

type Result<Data> = string | CommandOutcome<Data> | Promise<string | CommandOutcome<Data>>;

export interface Handler<Input, Data> {
  schema: z.ZodType<Input>;
  run(context: CommandContext, input: Input): Result<Data>;
}

export function handler<Shape extends z.ZodRawShape, Data = undefined>(
  shape: Shape,
  run: (context: CommandContext, input: InputFor<Shape>) => Result<Data>,
): Handler<InputFor<Shape>, Data> {
  return { schema: z.object(shape) as z.ZodType<InputFor<Shape>>, run };
}

/** A command on one task of the plan that its job is for. */
export function taskHandler<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (context: CommandContext, task: TaskState, input: InputFor<Shape>) => Result<unknown>,
) {
  type Input = InputFor<Shape> & { plan: string; task: string };
  return {
    schema: z.object({ ...shape, plan: z.string(), task: z.string() }),
    run: (context, input) => run(context, taskNamed(context, input.task), input),
  } as Handler<Input, unknown>;
}

export const taskNamed = ({ journal, job }: CommandContext, task: string): TaskState =>
  assertDefined(taskOf(journal.state, { ...job.scope, task }));

/** Names the file in which a client has left some text, so that none of it is in the inbox. */
export const attachment = z.string().regex(/^\w+$/);

export const flagsSchema = z.record(z.string(), z.unknown());

export const readingSchema = z
  .object({
    unit: z.enum(["group", "task"]),
    tag: z.string(),
    read_as: z.string(),
    optional_steps: z.boolean(),
    only: z.array(z.string()),
  })
  .partial();
