import type { Git } from "../api/git.ts";
import type { Source } from "../api/source.ts";
import { backlogEdits, type ListedTask, reopensLanded } from "../core/backlog-edits.ts";
import { messageOf, UserError } from "../core/errors.ts";
import { type NewEvent, REPOSITORY, scoped } from "../core/events.ts";
import { statusOf } from "../core/queries.ts";
import type { PlanState } from "../core/state.ts";
import type { Site } from "../workspaces/site.ts";

/** Keeps one plan and its backlog in step: a person's edits come in, and statuses go out. */
export class BacklogSync {
  specFiles: string[] = [];
  #readable = false;
  #lastComplaint: string | null = null;

  constructor(
    private readonly site: Site,
    readonly plan: PlanState,
    private readonly source: Source,
  ) {}

  async takeEdits(): Promise<void> {
    if (!this.source.changed()) return;
    this.#readable = false;
    try {
      const { tasks, specFiles } = this.source.read();
      this.site.ledger.append(await editsOf(this.plan, tasks, this.source, this.site.world.git));
      this.specFiles = specFiles;
      this.#readable = true;
      this.#lastComplaint = null;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.#complain(`${error.message} Until it is mended, whilly goes by the last good version.`);
    }
  }

  /**
   * The file is written first and the journal second, with no wait between. After a crash there, the file already
   * agrees with the journal, so the difference from what was last seen is not mistaken for an edit.
   */
  writeStatuses(): void {
    if (!this.#readable) return;
    const behind = this.plan.order
      .flatMap((id) => this.plan.tasks.get(id) ?? [])
      .filter((task) => statusOf(task) !== task.seen);
    if (behind.length === 0) return;
    try {
      if (!this.source.write(new Map(behind.map((task) => [task.task, statusOf(task)])))) return;
    } catch (error) {
      this.#complain(`${this.source.path} cannot be written (${messageOf(error)}). The journal keeps the statuses.`);
      return;
    }
    this.site.ledger.append(behind.flatMap((task) => scoped(task, { type: "status_seen", status: statusOf(task) })));
  }

  #complain(text: string): void {
    if (text !== this.#lastComplaint) this.site.ledger.append(scoped(REPOSITORY, { type: "notice", text }));
    this.#lastComplaint = text;
  }
}

/** The events that the backlog's present tasks stand for. git is asked only when a landed task seems reopened. */
export async function editsOf(plan: PlanState, tasks: ListedTask[], source: Source, git: Git): Promise<NewEvent[]> {
  const committed = reopensLanded(plan, tasks) ? await git.committedText(source.path) : null;
  return backlogEdits(plan, tasks, committed === null ? null : parseOrNull(source, committed));
}

function parseOrNull(source: Source, text: string): ListedTask[] | null {
  try {
    return source.parse(text).tasks;
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}
