import { existsSync } from "node:fs";
import { ownFiles } from "../config/places.ts";
import { tasksOf } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import { type TaskView, taskView } from "../core/view.ts";
import { Journal } from "../journal/journal.ts";
import { choosePlan, isRunning } from "../journal/reader.ts";

/** The panel's live copy of the state. It only reads. */
export class Feed {
  running = false;
  tasks: TaskView[] = [];
  #journal: Journal;
  #real: boolean;
  #viewedSeq = -1;

  constructor(private readonly root: string) {
    this.#real = existsSync(this.#path);
    this.#journal = Journal.read(this.#path);
  }

  get state(): State {
    return this.#journal.state;
  }

  get plan() {
    return choosePlan(this.state, undefined);
  }

  refresh(): void {
    if (!this.#real && existsSync(this.#path)) [this.#journal, this.#real] = [Journal.read(this.#path), true];
    this.#journal.catchUp();
    this.running = isRunning(this.root, this.state);
    if (this.#viewedSeq === this.state.seq) return;
    this.#viewedSeq = this.state.seq;
    const views = (this.plan ? tasksOf(this.plan) : []).map((task) => taskView(this.state, task));
    this.tasks = [...views.filter(({ urgent }) => urgent), ...views.filter(({ urgent }) => !urgent)];
  }

  get #path(): string {
    return ownFiles(this.root).journal;
  }
}
