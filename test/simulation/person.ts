import { messageFile } from "../../src/controller/attachments.ts";
import { QUICK_JOBS } from "../../src/core/names.ts";
import { awaitsMergeReview, isInRun, liveCommits, openReview, planAt, statusOf } from "../../src/core/queries.ts";
import { treeId } from "./fake-git.ts";

const LOOK_MS = 250;

/** Gives commands as the CLI does, and tells the witness what they have agreed to. */
export class Person {
  #messages = 0;

  constructor(name, { desk, witness, repository, said }) {
    Object.assign(this, { name, desk, witness, repository, said, stage: desk.stage });
  }

  /** Waits until the task with this id is as wanted, and returns it. */
  async sees(id, holds) {
    for (;;) {
      const task = this.stage.tasks.find((it) => it.task === id);
      if (task && holds(task)) return task;
      await this.stage.time.sleep(LOOK_MS);
    }
  }

  /** Starts a run of the backlog, or has it join the one that is going. */
  async run(path) {
    while (this.desk.running) {
      const { data: joined } = await this.#send({ type: "join", path, flags: {}, reading: {} });
      if (joined) return;
      await this.stage.time.sleep(LOOK_MS);
    }
    this.desk.start(path);
  }

  /** Waits until the run has ended, and starts another. */
  async resume(path) {
    await this.desk.running;
    this.desk.start(path);
  }

  async quickJob() {
    await this.#send({ type: "do", message: this.#leave("A job"), flags: {}, agent: null, model: null });
    await this.run(QUICK_JOBS);
  }

  /** It names the commit that was read, so it is refused if another has been put up since. */
  decide(task, verdict, text = "") {
    const review = openReview(task)?.[1];
    const commit = task.execution ? review?.commit : (liveCommits(task).at(-1)?.commit ?? task.unreviewed.at(-1));
    if (verdict === "approved" && commit && !review?.question)
      this.witness.approve(task.task, this.repository.commits.get(commit).content);
    return this.#on(task, {
      type: "decide",
      verdict,
      by: this.name,
      commit: commit ?? "none",
      message: this.#leave(text),
    });
  }

  revert(task, byAgent = false) {
    this.witness.askRevert(task.task, byAgent);
    return this.#on(task, { type: "revert", by: this.name, byAgent });
  }

  rerun(task, text) {
    return this.#on(task, { type: "rerun", ...(text && { note: { by: this.name, message: this.#leave(text) } }) });
  }

  cancel(task) {
    return this.#on(task, { type: "cancel" });
  }

  stop() {
    return this.#send({ type: "stop" });
  }

  merge(plan, through) {
    return this.#send({ type: "merge", plan, through });
  }

  /** Adds to the work that waits for review, in its worktree. */
  touchUp(task) {
    const workspace = [...this.stage.state.workspaces.values()].find((it) => it.task === task.task);
    this.witness.write(workspace.path, task);
  }

  /** Commits a file of their own to their own branch, which is theirs to vouch for. */
  commit() {
    const { git, contentAt } = this.repository;
    const [tip, tree] = [
      git.tip("main"),
      treeId({ ...contentAt("main"), notes: `${this.name} ${this.stage.time.now}` }),
    ];
    this.stage.passed.add(tree);
    git.moveBranch("main", git.commitTree(tree, [tip], "Notes"), tip);
  }

  /** Lifts the budget, approves all that comes, and runs each plan until nothing is left. */
  async finish() {
    const { stage, desk } = this;
    stage.settings = { ...stage.settings, budget_usd: 0 };
    for (;;) {
      const waiting = stage.tasks.find((task) => openReview(task) || awaitsMergeReview(task));
      if (waiting) await this.decide(waiting, "approved");
      // A run would wait for someone to say what becomes of it.
      const stranded = stage.tasks.find((task) => isStranded(task, stage.state.plans.get(task.plan)));
      if (stranded) await this.cancel(stranded);
      const paths = [...stage.state.plans.values()].filter(hasWorkLeft).map(({ path }) => path);
      const path = paths.find((it) => !desk.running || !isInRun(stage.state, planAt(stage.state, it).plan));
      if (path) await this.run(path);
      else if (!waiting && !desk.running) return;
      await stage.time.sleep(LOOK_MS);
    }
  }

  #leave(text) {
    const message = `${this.name}${++this.#messages}`;
    this.stage.files.set(messageFile("/run", message), text);
    return message;
  }

  #on({ plan, task }, command) {
    return this.#send({ ...command, plan, task });
  }

  async #send(command) {
    const answer = await this.desk.send(command);
    this.said.push({ command, answer });
    return answer;
  }
}

const isStranded = (task, { tasks }) =>
  statusOf(task) === "pending" &&
  task.spec.dependencies.some((id) => ["skipped", "failed"].includes(statusOf(tasks.get(id))));

const hasWorkLeft = ({ tasks }) => [...tasks.values()].some((task) => task.execution || statusOf(task) === "pending");
