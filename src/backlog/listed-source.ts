import type { SeenStatus } from "../core/backlog-edits.ts";
import { messageOf, UserError } from "../core/errors.ts";
import type { Status } from "../core/task.ts";
import { isSystemTask } from "../core/task-kinds.ts";
import { normalKey } from "../core/text.ts";
import type { PluginSource } from "../ports/plugin.ts";
import type { Backlog, ReadOptions, Source, StatusUpdate } from "../ports/source.ts";
import { BacklogText } from "./backlog-text.ts";
import { doneOrPending } from "./marks.ts";

/** A plugin's, with more that only whilly's own may have. */
export type ListingSource = Extract<PluginSource, { tasks: unknown }> & {
  /** It stops listing what is finished, so a task that has been worked on is kept without it. */
  forgets?: boolean;
  isEndless?(params: Record<string, unknown>): boolean;
};

/** Text from elsewhere chooses no command and no agent. */
const UNTRUSTED = ["agent", "model", "checks"];

const file = {
  params: { path: { type: "string", description: "The backlog file" } },
  file: ({ path }: Record<string, unknown>) => String(path),
};

export const BUILT_IN_SOURCES: Record<string, PluginSource> = {
  markdown_tasks: file,
  json: file,
  one: {
    params: { description: { type: "string", description: "The task's text", default: null } },
    tasks: ({ description }, { name }) => [{ id: name, description: String(description ?? name) }],
  },
};

const NOTHING: Backlog = {
  ...{ format: "source", unit: "task", ownUnit: "task", tasks: [], specFiles: [], notes: [], doubts: [] },
  ...{ has: () => false, shown: () => "pending" },
};

/** The tasks that a pipeline's source lists. No file holds their statuses. `path` is the pipeline's. */
export class ListedSource implements Source {
  #text: string | null = null;
  #read: string | null = null;
  #failure: UserError | null = null;
  #askedAtMs = 0;
  #reported = new Map<string, Status>();
  #pending: Promise<unknown> = Promise.resolve();

  constructor(
    readonly path: string,
    private readonly lister: ListingSource,
    private readonly chosen: { params: Record<string, unknown>; name: string },
    private readonly complain: (text: string) => void = () => {},
  ) {}

  /** Only the first answer is waited for. */
  async refresh(): Promise<void> {
    const first = this.#askedAtMs === 0;
    if (!first && performance.now() - this.#askedAtMs < (this.lister.pollSeconds ?? Infinity) * 1000) return;
    this.#askedAtMs = Infinity;
    const asked = this.#ask();
    if (first) await asked;
  }

  async #ask(): Promise<void> {
    try {
      const tasks = await this.lister.tasks(this.chosen.params, { name: this.chosen.name });
      const trusted = (task: object) => Object.entries(task).filter(([key]) => !UNTRUSTED.includes(normalKey(key)));
      this.#text = JSON.stringify({
        tasks: tasks.map((task) => ({ status: "pending", ...Object.fromEntries(trusted(task)) })),
      });
      this.#failure = null;
    } catch (error) {
      this.#text = `failed: ${messageOf(error)}`;
      this.#failure = new UserError(`${this.path}: its source failed: ${messageOf(error).replace(/\.$/, "")}.`);
    }
    this.#askedAtMs = performance.now();
  }

  get isEndless(): boolean {
    return this.lister.isEndless?.(this.chosen.params) ?? false;
  }

  changed = (): boolean => this.#read !== this.#text;

  read(options?: ReadOptions): Backlog {
    this.#read = this.#text;
    if (this.#failure) throw this.#failure;
    const isEmpty = this.#text === '{"tasks":[]}';
    const listed = isEmpty ? NOTHING : new BacklogText(this.#text ?? "", `the source of ${this.path}`, options).backlog;
    const gone = this.lister.forgets
      ? (options?.known ?? []).filter(({ id, worked }) => worked && !listed.has(id))
      : [];
    const kept = gone.flatMap(({ spec }) => (spec && !isSystemTask(spec) ? { spec, status: "pending" as const } : []));
    const backlog = { ...listed, tasks: [...kept, ...listed.tasks] };
    for (const { spec, status } of backlog.tasks) if (!this.#reported.has(spec.id)) this.#reported.set(spec.id, status);
    return { ...backlog, format: "source", shown: this.lister.report ? doneOrPending : () => "pending" };
  }

  parse(): never {
    throw new UserError(`${this.path} has no committed tasks.`);
  }

  write(outcomes: Map<string, StatusUpdate>): Map<string, SeenStatus> {
    for (const [id, { status }] of outcomes) {
      if (this.#reported.get(id) === status) continue;
      this.#reported.set(id, status);
      this.#pending = this.#pending
        .then(() => this.lister.report?.(id, status, this.chosen.params))
        .catch((error: unknown) =>
          this.complain(`${this.path}: its source was not told that ${id} is ${status}: ${messageOf(error)}`),
        );
    }
    return new Map();
  }

  drain = (): Promise<unknown> => this.#pending;

  reset = (): boolean => true;

  add(): never {
    throw new UserError(`The tasks of ${this.path} come from its source. Add it there.`);
  }
}
