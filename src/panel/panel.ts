import { layoutOf } from "../config/layout.ts";
import { ownFiles } from "../config/places.ts";
import { messageOf } from "../core/errors.ts";
import { unmerged } from "../core/queries.ts";
import { count } from "../core/text.ts";
import { holdOn } from "../core/view.ts";
import { Session } from "../hosts/session.ts";
import { Tmux } from "../hosts/tmux.ts";
import { leave } from "../hosts/viewer.ts";
import { exec } from "../system/exec.ts";
import { whillyArgv } from "../system/package.ts";
import { watchPaths } from "../system/watch.ts";
import { draw } from "./draw.ts";
import { Feed } from "./feed.ts";
import { type Actions, BINDINGS } from "./keys.ts";
import type { Model } from "./model.ts";
import { openScreen, type Screen } from "./screen.ts";
import { Stagehand } from "./stagehand.ts";

/** The clocks in the task list move, and a killed controller touches no file. */
const TICK_MS = 1000;

/**
 * Shows the panel. The one on the `stage` lives as long as its session. Any other ends when the person leaves, and
 * resolves to the task whose pane they asked for, if they did.
 */
export async function showPanel(root: string, { stage }: { stage: boolean }): Promise<string | null> {
  const panel = new Panel(root, stage);
  const timer = setInterval(panel.tick, TICK_MS);
  const stopWatching = await watchPaths([ownFiles(root).changed], panel.update);
  panel.update();
  const wanted = await panel.left;
  clearInterval(timer);
  await stopWatching();
  panel.screen.close();
  return wanted;
}

class Panel implements Actions {
  readonly screen: Screen;
  readonly left: Promise<string | null>;
  readonly #feed: Feed;
  readonly #stagehand: Stagehand | null;
  #end: (wanted: string | null) => void = () => {};
  /** Null until the person chooses: the top task is then the selected one, and that is whichever needs them. */
  #selectedId: string | null = null;
  #question: { text: string; onYes(): void } | null = null;
  #message: string | null = null;
  #offeredAtMs: number | null = null;

  constructor(
    private readonly root: string,
    stage: boolean,
  ) {
    this.#feed = new Feed(root);
    // With no socket named, tmux means the server that this pane is in.
    const session = new Session(new Tmux(undefined), root);
    this.#stagehand = stage ? new Stagehand(session, layoutOf(root), (error) => this.#tell(messageOf(error))) : null;
    this.left = new Promise((resolve) => {
      this.#end = resolve;
    });
    this.screen = openScreen({ key: (name) => this.#onKey(name), resize: this.update });
    this.update();
  }

  readonly tick = (): void => {
    this.update();
    this.#stagehand?.closeIfAbandoned();
  };

  readonly update = (): void => {
    this.#feed.refresh();
    const { state, plan } = this.#feed;
    const end = state.run?.end;
    if (end?.offerMerge && plan?.ahead && this.#offeredAtMs !== end.atMs) {
      this.#offeredAtMs = end.atMs;
      this.merge();
    }
    this.screen.show((columns, rows) => {
      const panes = [...state.terminals.values()].map(({ pane }) => pane);
      this.#stagehand?.tidy(`${columns}x${rows} ${panes}`);
      return draw(this.#model(), columns, rows);
    });
  };

  readonly move = (by: number): void => {
    const { tasks, selected } = this.#model();
    const index = Math.max(0, Math.min(tasks.length - 1, (selected ? tasks.indexOf(selected) : 0) + by));
    this.#selectedId = tasks[index]?.id ?? null;
  };

  readonly goTo = (which: "agent" | "command"): void => {
    const task = this.#model().selected;
    const terminal = task?.[which] ?? task?.command;
    if (this.#stagehand && terminal) this.#stagehand.focus(terminal.id);
    else if (task) this.#end(task.id);
  };

  readonly merge = (): void => {
    const { plan } = this.#feed;
    if (!plan) return;
    const text = `Merge ${count(unmerged(plan).length, "landed task")} into ${plan.base ?? "HEAD"}?`;
    this.#question = { text, onYes: () => this.#command("Merging…", "merge", "--plan", plan.plan) };
  };

  readonly stop = (): void => {
    const text = "Stop the run and its agents? Their work is kept.";
    this.#question = { text, onYes: () => this.#command("Stopping…", "stop") };
  };

  readonly leave = (): void => {
    if (this.#stagehand) leave(this.#stagehand.session).catch((error) => this.#tell(messageOf(error)));
    else this.#end(null);
  };

  #onKey(name: string): void {
    // blessed reports the Enter key twice.
    if (name === "return") return;
    const question = this.#question;
    const binding = BINDINGS.find(({ keys }) => keys.includes(name));
    if (question) {
      if (["y", "n", "escape", "q", "C-c"].includes(name)) this.#question = null;
      if (name === "y") question.onYes();
    } else if (binding) {
      this.#message = binding.whyNot?.(this.#model()) || null;
      if (!this.#message) binding.run(this);
    }
    this.update();
  }

  /** The panel is a client like any other: it runs the command that the person would type. */
  #command(doing: string, ...args: string[]): void {
    const [node = "", ...rest] = whillyArgv(...args);
    this.#tell(doing);
    void exec(node, rest, { cwd: this.root }).then(({ out, err }) => this.#tell(err || out));
  }

  #tell(message: string): void {
    this.#message = message;
    this.update();
  }

  #model(): Model {
    const { plan, tasks, running, state } = this.#feed;
    return {
      plan,
      run: state.run,
      running,
      hold: holdOn(state),
      tasks,
      selected: tasks.find(({ id }) => id === this.#selectedId) ?? tasks[0],
      asking: this.#question?.text ?? null,
      message: this.#message,
      nowMs: state.run?.end?.atMs ?? Date.now(),
    };
  }
}
