import { appendFileSync, existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import * as z from "zod";
import type { Places } from "../config/places.ts";
import type { Settings } from "../config/schema.ts";
import type { SecretStore } from "../config/secret-store.ts";
import type { Event } from "../core/events.ts";
import type { State, TaskState } from "../core/state.ts";
import { inertJson } from "../core/text.ts";
import type { Past } from "../journal/past.ts";
import { disk, makeIgnoredFolder, PRIVATE_FILE, withPrivateFolder, writePrivate } from "../system/disk.ts";
import { readJson } from "../system/json.ts";
import { headerOf, logFolder, type TaskFiles, taskFiles } from "./files.ts";

interface History {
  state: State;
  past: Past;
}

/** What the projections that write in the log folder have in common. */
export class Archive {
  readonly redact: (text: string) => string;
  readonly #seqAtStart: number;

  constructor(
    readonly settings: Settings,
    readonly places: Places,
    readonly secrets: SecretStore,
    readonly journal: History,
  ) {
    this.redact = secrets.redact;
    this.#seqAtStart = journal.state.seq;
  }

  /** An earlier controller recorded it, and may have written it out before it died. */
  isReplayed = ({ seq }: Event): boolean => seq <= this.#seqAtStart;

  /** The log folder. One that has been deleted is made again, so that git goes on ignoring it. */
  folder(state: State): string {
    const folder = logFolder(state, () => this.places.logs);
    if (!existsSync(folder)) makeIgnoredFolder(folder);
    return folder;
  }

  /** Returns the way to get the task's files. Writing the log's header is what claims their name. */
  claimer(state: State, task: TaskState, { atMs }: Event): () => TaskFiles {
    const folder = this.folder(state);
    const agent = task.worker?.agent ?? task.assignee ?? task.spec.agent ?? this.settings.agent_backend;
    const about = { title: task.spec.title, agent, timestamp: new Date(atMs).toISOString() };
    return () => {
      const files = taskFiles(folder, task);
      if (!existsSync(files.log)) writePrivate(files.log, this.redact(headerOf(task, about)));
      return files;
    };
  }

  /** Adds what the event gave rise to, unless `mark` shows that it got there before a crash. */
  append(path: string, event: Event, text: string, mark = text): void {
    const end = this.isReplayed(event) ? disk.read(path) : null;
    if (end?.includes(mark)) return;
    const torn = end && !end.endsWith("\n");
    appendFileSync(withPrivateFolder(path), torn ? `\n${text}` : text, { mode: PRIVATE_FILE });
  }

  /** Secrets are blanked before JSON's escapes can disguise them. */
  json(value: unknown, indent?: number): string {
    const text = JSON.stringify(value, (_, part) => (typeof part === "string" ? this.redact(part) : part), indent);
    return `${inertJson(text)}\n`;
  }

  /** The backlog's `project`, which the journal has no use for, or else the repository's name. */
  projectOf(backlog: string): string {
    const { root } = this.places;
    return readJson(resolve(root, backlog), z.object({ project: z.string() }))?.project || basename(root);
  }
}
