import assert from "node:assert/strict";
import { landedBranch } from "../../src/core/names.ts";
import { filesIn } from "./fake-disk.ts";

export const PROTECTED = "locked/";

/** Knows what was written and what people have agreed to, apart from the journal, and holds each branch to that. */
export class Witness {
  /** The task that each piece of work belongs to, by its file. No file is written twice. */
  #owners = new Map();
  /** Those that were removed because a person wanted that. */
  #undone = new Set();
  /** The content of each commit that a person has read and approved, with its task. */
  #approved = [];
  #reverted = new Set();

  constructor(stage) {
    this.stage = stage;
  }

  write(folder, task, prefix = "") {
    const name = `${prefix}${task.task}.${this.#owners.size}`;
    this.#owners.set(name, task);
    this.stage.files.set(`${folder}/${name}`, name);
  }

  /** The pieces of work in this content, or those of one task. */
  workIn(content, id) {
    return Object.keys(content).filter((name) => this.#owners.has(name) && (!id || this.#owners.get(name).task === id));
  }

  /** Also true if a person has asked for it to go. */
  hasWorkOf(id, content) {
    return this.#reverted.has(id) || this.workIn(content, id).length > 0;
  }

  undo(folder, id) {
    for (const name of this.workIn(filesIn(this.stage.files, folder), id)) {
      this.stage.files.delete(`${folder}/${name}`);
      this.#undone.add(name);
    }
  }

  approve(id, content) {
    this.#approved.push({ id, content });
  }

  /** Asking the queue for a revert is also the approval of it. */
  askRevert(id, byAgent) {
    this.#reverted.add(id);
    if (!byAgent) this.approve(id, {});
  }

  moved(branch, before, after) {
    const { settings, breaches } = this.stage;
    const changed = this.workIn({ ...before, ...after }).filter((name) => before[name] !== after[name]);
    for (const id of new Set(changed.map((name) => this.#owners.get(name).task))) {
      const names = changed.filter((name) => this.#owners.get(name).task === id);
      const { plan, spec } = this.#owners.get(names[0]);
      const [added, gone] = [names.filter((name) => name in after), names.filter((name) => !(name in after))];
      if (gone.length > 0 && !this.#reverted.has(id)) breaches.push(`${branch} lost ${gone}`);
      for (const name of gone) this.#undone.add(name);

      const isRead = (some) =>
        this.#approved.some((it) => it.id === id && some.every((name) => it.content[name] === after[name]));
      const beforeLanding =
        (settings.review && settings.review_before === "land") ||
        spec.review ||
        names.some((name) => name.startsWith(PROTECTED));
      const unread =
        branch === "main"
          ? settings.review && !added.every((name) => isRead([name]))
          : branch === landedBranch(plan) && beforeLanding && !isRead(names);
      if (unread) breaches.push(`${branch} took ${names} without an approval of that change`);
    }
  }

  /** Each piece is on its landed branch or in a worktree, unless a person had it undone. */
  expectNothingLost({ contentAt, worktrees }) {
    const kept = Object.assign({}, ...[...worktrees.keys()].map((folder) => filesIn(this.stage.files, folder)));
    for (const [name, { plan }] of this.#owners)
      assert(name in kept || name in contentAt(landedBranch(plan)) || this.#undone.has(name), `${name} is lost`);
  }
}
