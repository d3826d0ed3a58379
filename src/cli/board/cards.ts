import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { openBacklog } from "../../backlog/open.ts";
import { redactorFor } from "../../config/secrets.ts";
import { preview } from "../../controller/preview.ts";
import { EXIT, ServiceError, UserError } from "../../core/errors.ts";
import { requirePlan } from "../../core/select.ts";
import { isLanded, type Status, type TaskSpec } from "../../core/task.ts";
import { readState } from "../../journal/reader.ts";
import type { Tracker } from "../../ports/tracker.ts";
import type { PlanOption } from "../../project/arguments.ts";
import { loadProject } from "../../project/project.ts";
import { withRetries } from "../../system/retry.ts";
import { say, sayJson, sayWaiting, warn } from "../../terminal/output.ts";
import { table } from "../../terminal/table.ts";
import { issueAt } from "../../trackers/github/address.ts";
import { usualRepo } from "../../trackers/github/board-tracker.ts";
import { trackersOf } from "../../trackers/index.ts";
import { Undelivered } from "../../trackers/undelivered.ts";
import { aboutUndelivered } from "../../trackers/undelivered-text.ts";
import { shownStatus } from "../../views/board.ts";
import { NoSuch } from "../no-such.ts";
import { boardHere, type Here, here, noBoard } from "./here.ts";
import { catchUp } from "./retry.ts";

type Json = { json?: boolean };

export async function move(issue: string, name: string, options: Json & { project?: string; repo?: string }) {
  const at = here();
  const number = Number(/^(?:#|GH-)?(\d{1,9})$/i.exec(issue)?.[1]);
  const named = issueAt(issue) ?? (number > 0 && { repo: await usualRepo(at.root, at.settings, options.repo), number });
  if (!named) throw new UserError(`"${issue}" names no issue. Write its number or its URL.`);
  const board = await boardHere(at, options.project);
  const moved = await withRetries(() => board.move(named.repo, named.number, name), sayWaiting);
  const column = board.column(name);
  if (options.json) sayJson({ issue: named.number, column, moved });
  else say(`#${named.number} is ${moved ? "now" : "already"} in ${column}.`);
}

export async function sync(options: Json & PlanOption): Promise<void> {
  const at = here();
  const plan = requirePlan(readState(at.root), options.plan);
  await catchUp(await loadProject(at.root, plan.flags));
  const tasks = [...plan.tasks.values()].flatMap((task) => {
    const status = shownStatus(task);
    return status ? { spec: task.spec, status } : [];
  });
  await tell(at, tasks, { ...options, closes: false });
  for (const line of aboutUndelivered(at.root)) warn(line);
}

export async function postMerge(backlog: string, options: Json): Promise<void> {
  const at = here();
  if (!existsSync(backlog))
    throw new NoSuch(`${backlog}: there is no such file. Check the name and the folder you are in.`);
  const source = openBacklog(at.root, relative(at.root, resolve(backlog)));
  const { tasks } = await preview(at.root, source, readState(at.root), {});
  const landed = tasks.flatMap(({ spec, status }) => (isLanded(status) ? { spec, status: "merged" as const } : []));
  await tell(at, landed, { ...options, closes: true });
}

async function tell(
  at: Here,
  tasks: { spec: TaskSpec; status: Status }[],
  { json, closes }: Json & { closes: boolean },
) {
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
      const error = await withRetries(() => carryOut(tracker, ref, status), sayWaiting).then(
        () => null,
        (fault) =>
          fault instanceof ServiceError && ["missing", "refused"].includes(fault.kind)
            ? redact(fault.message)
            : Promise.reject(fault),
      );
      results.push({ id: spec.id, tracker: tracker.name, status, error });
    }
  }
  if (results.some(({ error }) => error)) process.exitCode = EXIT.failed;
  if (json) sayJson({ tasks: results });
  else
    say(
      table(results.map(({ id, tracker, status, error }) => [id, tracker, error ?? status])) ||
        "No task has a card to move.",
    );
}
