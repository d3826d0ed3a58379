import type { Settings } from "../config/schema.ts";
import { isUnderWay, readOptionsOf } from "../core/backlog-edits.ts";
import { assertDefined, UserError } from "../core/errors.ts";
import { evolve } from "../core/fold/index.ts";
import { QUICK_JOBS } from "../core/names.ts";
import { didYouMean } from "../core/nearest.ts";
import { statusOf, tasksOf } from "../core/queries.ts";
import type { PlanState, State } from "../core/state.ts";
import type { Reading } from "../core/task.ts";
import { listed } from "../core/text.ts";
import { openGit } from "../git/repository.ts";
import type { Backlog, Source } from "../ports/source.ts";
import { isRepository } from "../system/git-folder.ts";
import { editsOf } from "./backlog-sync.ts";
import { isAway, planFor } from "./plan-choice.ts";

export type ReadingSettings = Partial<Pick<Settings, "unit" | "tag" | "read_as" | "optional_steps" | "only">>;

/** A plan keeps its unit, its tag and its format until a run names others. */
export function readingFor(settings: ReadingSettings, plan: PlanState | undefined): Reading {
  const unit = settings.unit ?? plan?.reading.unit;
  const tag = settings.tag ?? plan?.reading.tag;
  const readAs = settings.read_as ?? plan?.reading.readAs;
  return {
    byMarks: plan !== undefined && plan.reading.byMarks !== false && isUnderWay(plan),
    ...(readAs && readAs !== "auto" && { readAs }),
    ...(unit && { unit }),
    ...(tag && { tag }),
    optional: settings.optional_steps ?? false,
    only: settings.only ?? [],
  };
}

/**
 * The backlog as a run would find it: the journal outranks the file on what has landed or failed. The file's edits
 * are folded into `state`, which must be a reader's own copy.
 */
export async function preview(
  root: string,
  source: Source,
  state: State,
  settings: ReadingSettings,
  wanted?: unknown,
): Promise<Backlog> {
  const { path } = source;
  const git = openGit(root);
  const plan = await planFor(git, root, state, path, wanted);
  const options = readOptionsOf(plan, readingFor(settings, plan));
  await source.refresh?.();
  const away = plan && source.isInCheckout && isRepository(root) && (await isAway(git, state, plan, { mayMove: true }));
  const ownText = away && source.revised ? await git.textAt(assertDefined(await git.tip(plan.base)), path) : null;
  const backlog = ownText === null ? source.read(options) : source.parse(ownText, options);
  const unknown = settings.only?.find((id) => !backlog.has(id) && !plan?.tasks.get(id)?.splitInto.length);
  if (unknown !== undefined) {
    const ids = backlog.tasks.map(({ spec }) => spec.id);
    throw new UserError(
      `--only: ${path} has no task "${unknown}".${didYouMean(unknown, ids)} Its tasks are: ${listed(ids)}.`,
    );
  }
  if (!plan || path === QUICK_JOBS) return backlog;
  const underWay = tasksOf(plan).flatMap(({ task, execution }) => (execution ? task : []));
  const isOtherFormat = options.readAs !== plan.reading.readAs && !underWay.every(backlog.has);
  const isOtherUnit = backlog.unit !== (plan.reading.unit ?? backlog.ownUnit);
  if (underWay.length > 0 && (isOtherFormat || isOtherUnit || options.tag !== plan.reading.tag)) {
    throw new UserError(
      `${path} has tasks under way, which another unit, tag or format would start a second time: ${listed(underWay)}. ` +
        "Finish them as they are, or end them with whilly cancel ID.",
    );
  }
  const { edits } = away ? { edits: [] } : await editsOf(plan, backlog, options, source, git, { isLive: false });
  for (const event of edits) evolve(state, { ...event, seq: state.seq, atMs: state.atMs });
  const tasks = backlog.tasks.map((entry) => {
    const task = plan.tasks.get(entry.spec.id);
    return task ? { ...entry, status: statusOf(task) } : entry;
  });
  return { ...backlog, tasks };
}
