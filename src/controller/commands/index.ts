import * as z from "zod";
import { readOptionsOf } from "../../core/backlog-edits.ts";
import { AwaitsReview, assertDefined, EXIT, messageOf, UserError } from "../../core/errors.ts";
import { REPOSITORY, scoped } from "../../core/events.ts";
import { planAt, planOf, plansOfRun, tasksOf } from "../../core/queries.ts";
import type { PlanState } from "../../core/state.ts";
import { count, dollars } from "../../core/text.ts";
import type { Job } from "../../ports/job.ts";
import { wallMsOf } from "../../system/clock.ts";
import { withAttachment } from "../attachments.ts";
import { clean } from "../cleaning/index.ts";
import { Stopped } from "../jobs.ts";
import { openPlan } from "../open-plan.ts";
import type { Parts } from "../parts.ts";
import { type Inquiry, inquire } from "../planning/inquiries.ts";
import { settleGate } from "../planning/planner.ts";
import { type Proposal, revise } from "../planning/revise.ts";
import { type ReadingSettings, readingFor } from "../preview.ts";
import { addTask } from "./add-task.ts";
import { revertTask } from "./afterthoughts.ts";
import { checkNow } from "./check-now.ts";
import { settleLessons } from "./lessons.ts";
import { merge } from "./merging.ts";
import { addQuickJob } from "./quick-job.ts";
import { reset } from "./reset.ts";
import { decide } from "./reviews.ts";
import { cancel, rerun, send, takeOver } from "./steering.ts";

const onTask = { plan: z.string(), task: z.string() };
/** Names the file in which a client has left some text, so that none of it is in the inbox. */
const message = z.string().regex(/^\w+$/);
const flags = z.record(z.string(), z.unknown());
const reading = z
  .object({
    unit: z.enum(["group", "task"]),
    tag: z.string(),
    read_as: z.string(),
    optional_steps: z.boolean(),
    only: z.array(z.string()),
  })
  .partial();

const commandSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("stop") }),
  z.object({ type: z.literal("resume") }),
  z.object({ type: z.literal("pause") }),
  z.object({
    type: z.literal("merge"),
    plan: z.string(),
    through: z.string().optional(),
    byAgent: z.boolean().optional(),
  }),
  z.object({ type: z.enum(["cancel", "takeover", "check"]), ...onTask }),
  z.object({
    type: z.literal("rerun"),
    ...onTask,
    from: z.string().optional(),
    note: z.object({ by: z.string(), message }).optional(),
  }),
  z.object({ type: z.literal("revert"), ...onTask, by: z.string(), byAgent: z.boolean() }),
  z.object({
    type: z.literal("decide"),
    ...onTask,
    verdict: z.enum(["approved", "rejected", "commented"]),
    by: z.string(),
    commit: z.string().optional(),
    message,
  }),
  z.object({ type: z.literal("lessons"), lessons: z.array(z.string()), approved: z.boolean() }),
  z.object({ type: z.literal("parallel"), max: z.int().min(1) }),
  z.object({ type: z.literal("clean"), dryRun: z.boolean(), dropKept: z.boolean().optional() }),
  z.object({ type: z.literal("reset"), path: z.string() }),
  z.object({ type: z.literal("adopt"), path: z.string(), costUsd: z.number() }),
  z.object({ type: z.literal("add"), path: z.string(), text: z.string(), after: z.array(z.string()) }),
  z.object({ type: z.literal("join"), path: z.string(), flags, reading }),
  z.object({ type: z.literal("do"), message, flags, agent: z.string().nullable(), model: z.string().nullable() }),
  z.object({
    type: z.literal("ticket"),
    ticket: z.string(),
    planId: z.string(),
    context: z.string(),
    comment: z.string().nullable(),
    message,
  }),
  z.object({ type: z.literal("gate"), ...onTask, by: z.string(), message }),
  /** Its message is an `Inquiry`. */
  z.object({ type: z.literal("ask"), message }),
  /** Its message is a list of `Revision`. */
  z.object({ type: z.literal("revise"), path: z.string(), reading, message }),
  z.object({ type: z.literal("send"), ...onTask, message }),
]);

/** What a client can ask of the lock's holder. Each is safe to ask twice. */
export type Command = z.output<typeof commandSchema>;

export interface Answer {
  exitCode: number;
  text: string;
  /** The same for a program, from the commands that have a `--json`. */
  data?: unknown;
}

/** What a command gives when it has more to say than a text. The exit code is 0 unless it says otherwise. */
export type Outcome = Partial<Answer> & Pick<Answer, "text">;

export interface Commanded {
  stop(): void;
  /** Makes the controller keep this plan's backlog up to date. */
  serve(plan: string): Promise<void>;
  /** Takes the backlog into the run. False if no run is going, or it is ending. */
  join(path: string, flags: Record<string, unknown>, reading: ReadingSettings): Promise<boolean>;
  /** Takes the base's new commits into the plan's landed branch. */
  sync(plan: PlanState): Promise<void>;
}

/** Carries the command out in a job of its own, so that a slow one holds nothing up. */
export function obey(
  parts: Parts,
  controller: Commanded,
  id: number,
  posted: unknown,
  reply: (answer: Answer) => void,
): void {
  const command = commandSchema.safeParse(posted).data;
  const plan = command && "plan" in command ? parts.journal.state.plans.get(command.plan) : undefined;
  parts.jobs.ensure(plan ?? REPOSITORY, `command ${id}`, async (job) => {
    const answer = await carryOut(parts, controller, job, command).then(
      (outcome) => ({ exitCode: EXIT.ok, ...(typeof outcome === "string" ? { text: outcome } : outcome) }),
      (error: unknown) => ({
        exitCode: exitCodeFor(error, command),
        text: error instanceof Stopped ? "The run was stopped first. Try again." : messageOf(error),
      }),
    );
    job.record({ type: "command_answered", command: id, ...answer });
    reply(answer);
  });
}

function exitCodeFor(error: unknown, command: Command | undefined): number {
  if (error instanceof Stopped) return EXIT.interrupted;
  if (error instanceof AwaitsReview) return EXIT.waiting;
  return error instanceof UserError && command?.type !== "merge" ? EXIT.badInput : EXIT.failed;
}

async function carryOut(
  parts: Parts,
  controller: Commanded,
  job: Job,
  command: Command | undefined,
): Promise<string | Outcome> {
  if (command && "plan" in command) await controller.serve(command.plan);
  const task = (id: string) => assertDefined(planOf(parts.journal.state, job.scope)?.tasks.get(id));
  switch (command?.type) {
    case "stop":
      controller.stop();
      return "Stopping.";
    case "pause":
      if (!parts.journal.state.paused)
        job.record({ type: "run_paused", cause: "person", reason: "Paused. To go on: whilly resume" });
      return "Paused: no new task starts, and those under way go on. To go on: whilly resume";
    case "resume": {
      const { paused, backOffUntilMs, limitedUntilMs } = parts.journal.state;
      const red = plansOfRun(parts.journal.state).filter((plan) => parts.redBase.verdict(plan));
      for (const plan of red) await controller.sync(plan);
      const held =
        paused !== null ||
        red.length > 0 ||
        backOffUntilMs > parts.world.clock.nowMs() ||
        Math.max(...limitedUntilMs.values()) > wallMsOf(parts.world.clock);
      if (held) job.record({ type: "run_resumed" });
      const retried = retryFaults(parts);
      const said = [held && "Resumed.", retried > 0 && `Trying ${count(retried, "blocked step")} again.`];
      return said.filter(Boolean).join(" ") || "The run is already going. Watch it with: whilly attach";
    }
    case "merge":
      return merge(parts, job, {
        ...command,
        through: command.through === undefined ? undefined : task(command.through),
      });
    case "revert":
      return revertTask(parts, job, task(command.task), command);
    case "cancel":
      return cancel(parts, job, task(command.task));
    case "rerun":
      return rerun(parts, job, task(command.task), command);
    case "decide":
      return decide(parts, task(command.task), command);
    case "lessons":
      return settleLessons(parts, job, command);
    case "takeover":
      return takeOver(parts, job, task(command.task));
    case "check":
      return checkNow(parts, job, task(command.task));
    case "parallel":
      if (parts.settings.isolation === "none") throw new UserError('With isolation = "none", tasks run one at a time.');
      job.record({ type: "parallelism_set", maxParallel: command.max });
      return `Up to ${count(command.max, "task")} at once, for the rest of this run. Those under way go on.`;
    case "add": {
      const outcome = await addTask(parts, command);
      const plan = planAt(parts.journal.state, command.path);
      if (plan) await controller.serve(plan.plan);
      return outcome;
    }
    case "reset":
      return reset(parts, controller, job, command.path);
    case "adopt": {
      const plan = await openPlan(parts, command.path, {});
      parts.journal.append(scoped(plan, { type: "spend_carried", costUsd: command.costUsd }));
      return `Taking over ${command.path} from Python Whilly, with the ${dollars(command.costUsd)} that it had spent.`;
    }
    case "join":
      return { text: "", data: await controller.join(command.path, command.flags, command.reading) };
    case "do":
      return addQuickJob(parts, controller, command);
    case "clean":
      return clean(parts, job, command);
    case "ticket": {
      const { message: name, ...poll } = command;
      return withAttachment(parts, name, (text) => {
        if (text) job.record({ ...poll, type: "ticket_polled", snapshot: JSON.parse(text) });
        return "";
      });
    }
    case "gate":
      return settleGate(parts, task(command.task), command);
    case "ask":
      return withJson<Inquiry>(parts, command.message, (inquiry) => inquire(parts, job, inquiry));
    case "revise": {
      const plan = planAt(parts.journal.state, command.path);
      if (plan) await controller.serve(plan.plan);
      const options = readOptionsOf(plan, readingFor(command.reading, plan));
      return withJson<Proposal[]>(parts, command.message, (list) => revise(parts, command.path, options, list));
    }
    case "send":
      return send(parts, job, task(command.task), command.message);
    case undefined:
      throw new UserError("The running controller is from another version of whilly. Run whilly stop, then try again.");
  }
}

const withJson = <T>(parts: Parts, message: string, act: (left: T) => unknown): Promise<Outcome> =>
  withAttachment(parts, message, async (text) => {
    if (text === null) throw new UserError("The controller was killed meanwhile. Try again.");
    return { text: "", data: await act(JSON.parse(text)) };
  });

/** Lets each step that threw run again, and returns how many there were. */
export function retryFaults({ journal, backlogs }: Parts): number {
  const events = [...backlogs.values()]
    .flatMap(({ plan }) => tasksOf(plan))
    .flatMap((task) =>
      [...(task.execution?.needs ?? [])].flatMap(([source, need]) =>
        need.kind === "fault" ? scoped(task, { type: "need_cleared", source }) : [],
      ),
    );
  journal.append(events);
  return events.length;
}
