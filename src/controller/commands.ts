import * as z from "zod";
import type { Job } from "../api/job.ts";
import { EXIT, messageOf, UserError } from "../core/errors.ts";
import { REPOSITORY, scoped } from "../core/events.ts";
import { present, tasksOf } from "../core/queries.ts";
import { count } from "../core/text.ts";
import { Stopped } from "./jobs.ts";
import type { Parts } from "./parts.ts";

const commandSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("stop") }),
  z.object({ type: z.literal("resume") }),
  z.object({ type: z.literal("merge"), plan: z.string() }),
]);

/** What a client can ask of the lock's holder. Each is safe to ask twice. */
export type Command = z.output<typeof commandSchema>;

export interface Answer {
  exitCode: number;
  text: string;
}

export interface Commanded {
  stop(): void;
  /** Makes the controller keep this plan's backlog up to date. */
  serve(plan: string): Promise<void>;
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
  const plan = command?.type === "merge" ? parts.journal.state.plans.get(command.plan) : undefined;
  parts.jobs.ensure(plan ?? REPOSITORY, `command ${id}`, async (job) => {
    const answer = await carryOut(parts, controller, job, command).then(
      (text) => ({ exitCode: EXIT.ok, text }),
      (error: unknown) => ({
        exitCode: error instanceof Stopped ? EXIT.interrupted : EXIT.failed,
        text: error instanceof Stopped ? "The run was stopped first. Try again." : messageOf(error),
      }),
    );
    job.record({ type: "command_answered", command: id, ...answer });
    reply(answer);
  });
}

async function carryOut(parts: Parts, controller: Commanded, job: Job, command: Command | undefined): Promise<string> {
  switch (command?.type) {
    case "stop":
      controller.stop();
      return "Stopping.";
    case "resume": {
      const retried = retryFaults(parts);
      return retried > 0
        ? `Trying ${count(retried, "blocked step")} again.`
        : "The run is already going. Watch it with: whilly attach";
    }
    case "merge":
      await controller.serve(present(job.scope.plan));
      return parts.base.merge(job);
    case undefined:
      throw new UserError("The running controller is from another version of whilly. Run whilly stop, then try again.");
  }
}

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
