import type { Job } from "../api/job.ts";
import type { Sealed } from "../api/workspace.ts";
import { UserError } from "../core/errors.ts";
import { scoped } from "../core/events.ts";
import { present, statusOf } from "../core/queries.ts";
import type { TaskState } from "../core/state.ts";
import type { Decision } from "../core/task.ts";
import { plain, shellWord, shorten } from "../core/text.ts";
import { messageFile } from "./courier.ts";
import { MAX_KEPT_CHARS } from "./hearing.ts";
import type { Parts } from "./parts.ts";

/** Asks once, however often its step is run. While the need stands, a restart does not run that step at all. */
export function awaitDecision(
  { world }: Parts,
  job: Job,
  task: TaskState,
  name: string,
  { text, work }: { text: string; work: Sealed },
): Promise<Decision> {
  const { reviews, comments } = present(task.execution);
  const review = `${job.key} ${name}`;
  if (!reviews.has(review)) {
    const said = shorten(world.redact(plain(text)), MAX_KEPT_CHARS);
    job.record(
      { type: "review_asked", review, step: job.key, commit: work.commit, tree: work.tree },
      // With another comment waiting there is nothing to ask, but the answer to the last must still be seen.
      comments.length > 0
        ? { type: "notice", text: `${task.task}: ${said}` }
        : { type: "need_raised", source: job.key, need: { kind: "approval", text: said } },
    );
  }
  return job.until(() => reviews.get(review)?.decision);
}

/** The client has left any text in the message's file, which goes once the decision is in the journal. */
export function decide(
  { journal, world, places }: Parts,
  task: TaskState,
  { verdict, by, message }: Omit<Decision, "text"> & { message: string },
): string {
  const file = messageFile(places.run, message);
  const written = world.disk.read(file);
  if (written === null) return `${task.task} is ${verdict}.`;
  const decision = { verdict, by, text: shorten(world.redact(plain(written)).trim(), MAX_KEPT_CHARS) };
  const reviews = [...(task.execution?.reviews ?? [])];
  const [review = null, open] = reviews.find(([, { decision: given }]) => !given) ?? [];
  const isAnswering = reviews.at(-1)?.[1].decision?.verdict === "commented";
  try {
    if (!open && !(isAnswering && verdict === "commented")) {
      const why = isAnswering ? "has a comment to answer first" : `is ${statusOf(task)}, and waits for no review`;
      throw new UserError(`${task.task} ${why}. See: whilly history ${shellWord(task.task)}`);
    }
    journal.append(
      scoped(
        task,
        { type: "review_decided", review, decision },
        ...(open ? [{ type: "need_cleared" as const, source: open.step }] : []),
      ),
    );
  } finally {
    world.disk.remove(file);
  }
  return verdict === "commented"
    ? `Your comment goes to the agent of ${task.task}. Its answer will be in: whilly status`
    : `${task.task} is ${verdict}.`;
}
