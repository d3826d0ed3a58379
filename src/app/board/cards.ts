import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { openBacklog } from "../../backlog/open.ts";
import { redactorFor } from "../../config/secrets.ts";
import { preview } from "../../controller/preview.ts";
import { EXIT, NoSuch, ServiceError, UserError } from "../../core/errors.ts";
import { requirePlan } from "../../core/select.ts";
import { isLanded, type Status, type TaskSpec } from "../../core/task.ts";
import { readState } from "../../journal/reader.ts";
import type { Tracker } from "../../ports/tracker.ts";
import { loadProject } from "../../project/project.ts";
import { withRetries } from "../../system/retry.ts";
import { table } from "../../terminal/table.ts";
import { issueAt } from "../../trackers/github/address.ts";
import { usualRepo } from "../../trackers/github/board-tracker.ts";
import { trackersOf } from "../../trackers/index.ts";
import { Undelivered } from "../../trackers/undelivered.ts";
import { aboutUndelivered } from "../../trackers/undelivered-text.ts";
import { shownStatus } from "../../views/board.ts";
import type { Client, Reply, Target } from "../client.ts";
import { tellWaiting } from "../client.ts";
import type { BoardContext } from "./open.ts";
import { boardContext, boardHere, noBoard } from "./open.ts";
import { catchUp } from "./retry.ts";

export async function move(
  client: Client,
  issue: string,
  name: string,
  options: { project?: string; repo?: string },
): Promise<Reply> {
  const at = boardContext(client);
  const number = Number(/^(?:#|GH-)?(\d{1,9})$/i.exec(issue)?.[1]);
  const named = issueAt(issue) ?? (number > 0 && { repo: await usualRepo(at.root, at.settings, options.repo), number });
  if (!named) throw new UserError(`"${issue}" names no issue. Write its number or its URL.`);
  const board = await boardHere(at, options.project);
  const moved = await withRetries(() => board.move(named.repo, named.number, name), tellWaiting(at));
  const column = board.column(name);
  return {
    data: { issue: named.number, column, moved },
    text: `#${named.number} is ${moved ? "now" : "already"} in ${column}.`,
  };
}

export async function sync(client: Client, options: Target): Promise<Reply> {
  const at = boardContext(client);
  const plan = requirePlan(readState(at.root), options.plan);
  await catchUp(await loadProject(at.root, plan.flags));
  const tasks = [...plan.tasks.values()].flatMap((task) => {
    const status = shownStatus(task);
    return status ? { spec: task.spec, status } : [];
  });
  const reply = await tellTrackers(at, tasks, { closes: false });
  for (const line of aboutUndelivered(at.root)) client.tell(line);
  return reply;
}

export async function postMerge(client: Client, backlog: string): Promise<Reply> {
  const at = boardContext(client);
  if (!existsSync(backlog))
    throw new NoSuch(`${backlog}: there is no such file. Check the name and the folder you are in.`);
  const source = openBacklog(at.root, relative(at.root, resolve(backlog)));
  const { tasks } = await preview(at.root, source, readState(at.root), {});
  const landed = tasks.flatMap(({ spec, status }) => (isLanded(status) ? { spec, status: "merged" as const } : []));
  return tellTrackers(at, landed, { closes: true });
}

async function tellTrackers(
  at: BoardContext,
  tasks: { spec: TaskSpec; status: Status }[],
  { closes }: { closes: boolean },
): Promise<Reply> {
  const trackers = trackersOf(at.root, at.settings);
  if (!trackers.some((tracker) => tracker.move)) throw noBoard();
  const redact = redactorFor(at.root, at.settings);
  const results: { id: string; tracker: string; status: Status; error: string | null }[] = [];
  const undelivered = new Undelivered(at.root);
  const carryOut = async (tracker: Tracker, ref: string, status: Status) => {
    await tracker.move?.(ref, status);
    undelivered.forget(tracker.name, { type: "move", ref });
    if (!closes) return;
    await tracker.close?.(ref);
    undelivered.forget(tracker.name, { type: "close", ref });
  };
  for (const tracker of trackers.filter((it) => it.move || (closes && it.close))) {
    for (const { spec, status } of tasks) {
      const ref = tracker.refOf(spec);
      if (ref === null) continue;
      // What is wrong with one card says nothing of the next.
      const error = await withRetries(() => carryOut(tracker, ref, status), tellWaiting(at)).then(
        () => null,
        (fault) =>
          fault instanceof ServiceError && ["missing", "refused"].includes(fault.kind)
            ? redact(fault.message)
            : Promise.reject(fault),
      );
      results.push({ id: spec.id, tracker: tracker.name, status, error });
    }
  }
  return {
    data: { tasks: results },
    text:
      table(results.map(({ id, tracker, status, error }) => [id, tracker, error ?? status])) ||
      "No task has a card to move.",
    exitCode: results.some(({ error }) => error) ? EXIT.failed : EXIT.ok,
  };
}
