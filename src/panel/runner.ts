import { spawn } from "node:child_process";
import { once } from "node:events";
import { assertDefined, messageOf } from "../core/errors.ts";
import { planOf } from "../core/queries.ts";
import type { TaskState, TerminalState } from "../core/state.ts";
import { lastSession } from "../hosts/find-session.ts";
import { insideAnotherServer, wayFromOutside } from "../hosts/viewer.ts";
import { exec } from "../system/exec.ts";
import { whillyArgv } from "../system/package.ts";
import type { Screen } from "../terminal/screen.ts";
import { reviewSheet } from "../views/review-sheet.ts";
import { reviewDiff, taskDiff } from "../workspaces/task-diff.ts";
import type { PanelActions } from "./controls.ts";
import { about } from "./keys/on-task.ts";
import type { Page } from "./model.ts";
import { diffPage } from "./pages/diff.ts";
import { morningPage } from "./pages/morning.ts";
import { reviewPage } from "./pages/review.ts";
import { answerPage } from "./pages/text.ts";
import type { PaneManager } from "./pane-manager.ts";
import type { StateSubscription } from "./state-subscription.ts";
import type { Ui } from "./ui.ts";

const MAX_FOOTER_LINES = 3;
const ANSWER_STAYS_MS = 30_000;

interface Surroundings {
  root: string;
  ui: Ui;
  feed: StateSubscription;
  screen: Screen;
  /** Only the panel that lives in the session has one. */
  paneManager: PaneManager | null;
  redraw(): void;
  /** Ends a panel that is not in the session, on the way to this task's pane if one is given. */
  end(wanted: TaskState | null): void;
}

/** Runs the keys' errands in the background, and puts their answers on the screen. */
export class Runner implements PanelActions {
  #parallelism: { wanted: number; sent: Promise<void> } | null = null;
  #pausing: Promise<unknown> | null = null;
  /** Each resolves to whether its command succeeded. */
  readonly #commands = new Set<Promise<boolean>>();
  #leaving = false;

  constructor(private readonly around: Surroundings) {}

  command(doing: string, args: string[], input?: string): void {
    this.tell(doing);
    const command = this.#whilly(args, { input }).finally(() => this.#commands.delete(command));
    this.#commands.add(command);
  }

  pause(): void {
    const { ui } = this.around;
    ui.pausing = true;
    this.tell("Pausing…");
    this.#pausing = this.#whilly(["pause"]).finally(() => {
      ui.pausing = false;
    });
  }

  /** After the pause, which may still be on its way. */
  resume(plan: string): void {
    this.tell("Resuming…");
    void Promise.resolve(this.#pausing).then(() => this.#whilly(["resume", "--detach", "--plan", plan]));
  }

  /** The command's own answer says how to get to the panel. */
  start(plan: string, flags: string[]): void {
    this.tell("Resuming…");
    void this.#whilly(["resume", "--detach", "--plan", plan, ...flags], { success: "Resumed." });
  }

  /** Presses add up, even before the controller has answered the first. */
  changeParallelism(by: number): void {
    const now = this.#parallelism?.wanted ?? this.around.feed.facts.state.run?.terms?.maxParallel ?? 1;
    const wanted = Math.max(1, now + by);
    const sent = (this.#parallelism?.sent ?? Promise.resolve()).then(async () => {
      if (this.#parallelism?.wanted === wanted) await this.#whilly(["parallel", String(wanted)]);
      if (this.#parallelism?.sent === sent) this.#parallelism = null;
    });
    this.#parallelism = { wanted, sent };
    this.tell(`Up to ${wanted} at once…`);
  }

  goTo(task: TaskState, terminal: TerminalState): void {
    if (this.around.paneManager) this.around.paneManager.focus(terminal.id);
    else this.#leaveFor(task, terminal).catch((error) => this.tell(messageOf(error), true));
  }

  /** Outside the session the panel ends on the way there, so it first makes sure of the way. */
  async #leaveFor(task: TaskState, terminal: TerminalState): Promise<void> {
    const { root, feed, end } = this.around;
    const { state } = feed.facts;
    const address = state.run?.session;
    if (address && insideAnotherServer(address))
      return this.tell(`The run is in another tmux server. ${wayFromOutside(address)}`);
    const panes = (await lastSession(root, state)?.panes()) ?? [];
    if (panes.some((pane) => pane.terminal === terminal.id)) end(task);
    else this.tell(`The pane of ${task.task} has gone. l shows its output.`);
  }

  openShell(task: TaskState, folder: string): void {
    const shell = process.env.SHELL || "/bin/sh";
    if (this.around.paneManager) this.around.paneManager.openWindow(task, "shell", [shell], folder);
    else this.#yieldTo([shell], folder, "A shell in the task's worktree. exit brings the panel back.\n");
  }

  tryOut(task: TaskState): void {
    const { root, paneManager } = this.around;
    const command = whillyArgv("try", "--own-window", ...about(task));
    if (paneManager) paneManager.openWindow(task, "try", command, root);
    else this.#yieldTo(command, root, "");
  }

  /** Outside the session the shell takes the panel's own terminal until it exits. */
  #yieldTo([shell = "", ...args]: string[], folder: string, greeting: string): void {
    const { screen, redraw } = this.around;
    screen.close();
    process.stdout.write(greeting);
    // Ctrl-C there is for the shell.
    const ignore = () => {};
    process.on("SIGINT", ignore);
    void once(spawn(shell, args, { cwd: folder, stdio: "inherit" }), "close")
      .catch((error) => this.tell(`${shell} could not be started in ${folder}: ${messageOf(error)}`, true))
      .finally(() => {
        process.off("SIGINT", ignore);
        screen.open();
        redraw();
      });
  }

  openDiff(task: TaskState): void {
    const { root, feed } = this.around;
    this.#open(taskDiff(root, feed.facts.state, task).then((diff) => diffPage(task, diff)));
  }

  openReview(task: TaskState, rest?: TaskState[]): void {
    const { root, feed, ui } = this.around;
    const { state } = feed.facts;
    const sheet = reviewSheet(assertDefined(planOf(state, task)), task);
    const [next, ...later] = rest ?? [];
    if (sheet) this.#open(reviewDiff(root, state, task, sheet).then((diff) => reviewPage(task, sheet, diff, rest)));
    // It has been decided elsewhere meanwhile.
    else if (next) this.openReview(next, later);
    else ui.page = morningPage();
  }

  #open(loading: Promise<Page>): void {
    const { ui, redraw } = this.around;
    loading.then(
      (page) => {
        ui.page = page;
        redraw();
      },
      (error) => this.tell(messageOf(error), true),
    );
  }

  turnTo(plan: string): void {
    const { feed, ui } = this.around;
    feed.planName = plan === feed.facts.state.latestPlan ? undefined : plan;
    ui.page = null;
  }

  refresh(): void {
    const { feed, screen, ui } = this.around;
    feed.reopen();
    feed.refresh();
    screen.forget();
    // A page holds a task of the old fold, which would never change again.
    if (ui.page?.task) ui.page = null;
    this.tell("Refreshed.");
  }

  /** With no run going the session ends behind the person, and would take a merge and its answer with it. */
  leave(): void {
    if (this.#leaving || this.#commands.size === 0 || this.around.feed.facts.running) this.#leaveNow();
    else this.#leaveAfterCommands();
  }

  #leaveAfterCommands(): void {
    this.#leaving = true;
    this.tell("Leaving once that is done. q leaves now.");
    void Promise.all(this.#commands).then((successes) => {
      if (this.#leaving && successes.every(Boolean)) this.#leaveNow();
      this.#leaving = false;
    });
  }

  #leaveNow(): void {
    this.#leaving = false;
    const { paneManager, feed, end } = this.around;
    if (paneManager) paneManager.leave(feed.facts.running);
    else end(null);
  }

  tell(text: string, bad = false): void {
    this.around.ui.message = { text, bad };
    this.around.redraw();
  }

  async #whilly(args: string[], { input, success }: { input?: string; success?: string } = {}): Promise<boolean> {
    const { root, ui, feed, screen } = this.around;
    const [node = "", ...rest] = whillyArgv(...args);
    // Or the command would pass for a process of the panel's own terminal, and take that for the person's.
    const env = { WHILLY_TERMINAL: undefined, COLUMNS: String(screen.size.columns - 2) };
    const { code, out, err } = await exec(node, rest, { cwd: root, input, env });
    const answer = (code === 0 ? (success ?? (out || err)) : [out.trim(), err].filter(Boolean).join("\n"))
      .trim()
      .replace(/^whilly: /, "");
    const lines = answer.split("\n");
    const paged = lines.length > MAX_FOOTER_LINES && !ui.prompt;
    if (paged) ui.page = answerPage(`whilly ${args[0]}`, answer);
    feed.refresh();
    this.tell(paged ? (lines[0] ?? "") : answer, code !== 0);
    const { message } = ui;
    if (code === 0) setTimeout(() => ui.message === message && this.#hush(), ANSWER_STAYS_MS).unref();
    return code === 0;
  }

  #hush(): void {
    this.around.ui.message = null;
    this.around.redraw();
  }
}
