import type { NewTask } from "../api/source.ts";
import { UserError } from "../core/errors.ts";
import { didYouMean } from "../core/nearest.ts";
import { isLanded } from "../core/task.ts";
import type { Outcome } from "./commands.ts";
import type { Parts } from "./parts.ts";

/** A person may save the file between the read and the write. Each try reads it anew. */
const TRIES = 5;

/** Writes a task into a backlog. The plan then takes it in like any other edit. */
export function addTask(parts: Parts, { path, text, after }: NewTask & { path: string }): Outcome {
  const source = parts.openSource(path);
  // An id that has left the file still names its old task in the journal.
  const plan = [...parts.journal.state.plans.values()].find((known) => known.path === path);
  for (let tried = 0; tried < TRIES; tried++) {
    const { tasks } = source.read();
    const ids = tasks.map(({ spec }) => spec.id);
    const twin = tasks.find(({ spec, status }) => spec.description === text && !isLanded(status));
    if (twin)
      return {
        text: `${path} already has that task, as ${twin.spec.id}.`,
        data: { id: twin.spec.id, backlog: path, added: false },
      };
    const unknown = after.find((id) => !ids.includes(id));
    if (unknown !== undefined)
      throw new UserError(`--after: ${path} has no task "${unknown}".${didYouMean(unknown, ids)}`);
    const id = source.add({ text, after }, [...(plan?.tasks.keys() ?? []), ...ids]);
    if (id === null) continue;
    parts.bell.ring();
    return { text: `Added ${id} to ${path}.`, data: { id, backlog: path, added: true } };
  }
  throw new UserError(`${path} keeps changing, so the task was not added. Try again.`);
}
