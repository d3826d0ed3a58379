import { RUNNING } from "../app/actions/on-run.ts";
import type { Client, Reply } from "../app/client.ts";

import { parallel, pause } from "../app/steering.ts";
import { assertDefined, EXIT, messageOf } from "../core/errors.ts";
import { planOf } from "../core/queries.ts";
import type { TaskState, TerminalState } from "../core/state.ts";
import { plain } from "../core/text.ts";
import { lastSession } from "../hosts/find-session.ts";
import { insideAnotherServer, wayFromOutside } from "../hosts/viewer.ts";
import { blamingTrust } from "../project/untrusted.ts";
import { exitCodeOf, start } from "../system/exec.ts";
import { whillyArgv } from "../system/package.ts";
import type { Screen } from "../terminal/screen.ts";
import { reviewSheet } from "../views/review-sheet.ts";
import { reviewDiff, taskDiff } from "../workspaces/task-diff.ts";
import type { PanelActions } from "./controls.ts";
import type { Feed } from "./feed.ts";
import type { Page } from "./model.ts";
import { diffPage } from "./pages/diff.ts";
import { reviewPage } from "./pages/review.ts";
import { summaryPage } from "./pages/summary.ts";
import { answerPage } from "./pages/text.ts";
import type { PaneManager } from "./pane-manager.ts";
import type { Ui } from "./ui.ts";

const MAX_FOOTER_LINES = 3;
const ANSWER_STAYS_MS = 30_000;

type Give = (client: Client) => Promise<Reply>;

const resuming =
  (plan: string, budget?: string): Give =>
  (client) =>
    RUNNING.resume.give(client, { plan, text: budget });

interface RunnerContext {
  root: string;
  ui: Ui;
  feed: Feed;
  screen: Screen;
  /** Only the panel that lives in the session has one. */
  paneManager: PaneManager | null;
  redraw(): void;
  /** Ends a panel that is not in the session, on the way to this task's pane if one is given. */
  end(wanted: TaskState | null): void;
}

/** Runs the keys' commands in the background, and puts their answers on the screen. */
export class Runner implements PanelActions {
  #parallelism: { wanted: number; sent: Promise<void> } | null = null;
  #pausing: Promise<unknown> | null = null;
  /** Each resolves to whether its command succeeded. */
  readonly #commands = new Set<Promise<boolean>>();
  #leaving = false;

  constructor(private readonly around: RunnerContext) {}

  command(doing: string, give: Give, after?: () => void): void {
    this.tell(doing);
    const command = this.#give(give).finally(() => {
      this.#commands.delete(command);
      if (!after) return;
      this.around.feed.refresh();
      after();
    });
    this.#commands.add(command);
  }

  pause(): void {
    const { ui } = this.around;
    ui.pausing = true;
    this.tell("Pausing…");
    this.#pausing = this.#give((client) => pause(client, {})).finally(() => {
      ui.pausing = false;
    });
  }

  /** After the pause, which may still be on its way. */
  resume(plan: string): void {
    this.tell("Resuming…");
    void Promise.resolve(this.#pausing).then(() => this.#give(resuming(plan)));
  }

  /** The command's own answer says how to get to the panel. */
  start(plan: string, budget?: string): void {
    this.tell("Resuming…");
    void this.#give(resuming(plan, budget), "Resumed.");
  }

  /** Presses add up, even before the controller has answered the first. */
  changeParallelism(by: number): void {
    const now = this.#parallelism?.wanted ?? this.around.feed.facts.state.run?.terms?.maxParallel ?? 1;
    const wanted = Math.max(1, now + by);
    const sent = (this.#parallelism?.sent ?? Promise.resolve()).then(async () => {
      if (this.#parallelism?.wanted === wanted) await this.#give((client) => parallel(client, { max: wanted }));
      if (this.#parallelism?.sent === sent) this.#parallelism = null;
    });
    this.#parallelism = { wanted, sent };
    this.tell(`Up to ${wanted} at once…`);
  }

  goTo(task: TaskState, terminal: TerminalState): void {
    this.around.ui.page = null;
    if (this.around.paneManager) this.around.paneManager.focus(this.around.feed.facts.state, terminal.id);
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
    if (terminal.machine || panes.some((pane) => pane.terminal === terminal.id)) end(task);
    else this.tell(`The pane of ${task.task} has gone. l shows its output.`);
  }

  openShell(task: TaskState, folder: string): void {
    const shell = process.env.SHELL || "/bin/sh";
    if (this.around.paneManager) this.around.paneManager.openWindow(task, "shell", [shell], folder);
    else this.#yieldTo([shell], folder, "A shell in the task's worktree. exit brings the panel back.\n");
  }

  tryOut(task: TaskState): void {
    const { root, paneManager } = this.around;
    const command = whillyArgv("try", "--own-window", "--plan", task.plan, "--", task.task);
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
    void exitCodeOf(start(shell, args, { cwd: folder, stdio: "inherit" }))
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
    else ui.page = summaryPage();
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

  async #give(give: Give, success?: string): Promise<boolean> {
    const { root, ui, feed, screen } = this.around;
    const columns = screen.size.columns - 2;
    const told: string[] = [];
    const {
      text,
      advice = [],
      exitCode: code = EXIT.ok,
    } = await give({ folder: root, tell: (line) => told.push(line), apart: true, columns }).catch(
      (error: unknown): Reply => ({ text: messageOf(blamingTrust(error)), exitCode: EXIT.failed }),
    );
    const answer =
      code === EXIT.ok && success
        ? success
        : plain([...(code === EXIT.ok ? [] : told), text, ...advice].join("\n")).trim();
    const lines = answer.split("\n");
    const paged = lines.length > MAX_FOOTER_LINES && !ui.prompt;
    if (paged) ui.page = answerPage("whilly", answer);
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
