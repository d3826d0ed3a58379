import { placeOf } from "../../src/workspaces/run-command.ts";
import { filesIn } from "./fake-disk.ts";
import { treeId } from "./fake-git.ts";
import { randomFrom, Time } from "./time.ts";

export const TURN_USD = 0.25;

/** How likely a file event is to be lost, to come once more, and to come after a sweep or two. */
const FILE_EVENTS = { dropped: 0.2, repeated: 0.25, delayed: 0.1 };

/**
 * The one check of the simulated project: no broken file, no conflict left in, not both halves of a clash, and no file
 * that needs one that is missing.
 */
export function isGreen(content) {
  const texts = Object.values(content);
  const isBad = (text) => /BROKEN|<<<<<<</.test(text) || (text.startsWith("NEEDS ") && !(text.slice(6) in content));
  return !texts.some(isBad) && texts.filter((text) => text === "CLASH").length < 2;
}

export const exited = (code) => ({ type: "exited", code });

/** What the agents, commands and people of a run share, and the moves that every cast makes alike. */
export class Stage {
  time = new Time();
  files = new Map();
  /** The trees on which the check has been seen to pass. */
  passed = new Set();
  /** Broken promises, noted where throwing would only reach the controller. */
  breaches = [];
  costUsd = 0;
  /** Something outside has changed since the controller's last effect. */
  stirred = true;
  /** The fold of the journal so far. */
  state = null;
  wake = () => {};

  /** Each controller takes the `settings` as they are when it starts. */
  constructor(seed, settings, odds = FILE_EVENTS) {
    Object.assign(this, { random: randomFrom(seed), settings, odds });
  }

  /** Those of every plan. */
  get tasks() {
    return [...this.state.plans.values()].flatMap(({ tasks }) => [...tasks.values()]);
  }

  fileEvent = () => {
    const { time, random, odds } = this;
    this.stirred = true;
    if (random.chance(odds.dropped)) return;
    do time.after(random.below(random.chance(odds.delayed) ? 2500 : 30), () => this.wake());
    while (random.chance(odds.repeated));
  };

  tell({ env }, signal) {
    const before = this.files.get(env.WHILLY_SIGNAL_FILE) ?? "";
    this.files.set(env.WHILLY_SIGNAL_FILE, `${before}${JSON.stringify(signal)}\n`);
  }

  async report(terminal, status) {
    this.costUsd += TURN_USD;
    this.tell(terminal, { type: "usage", cost_usd: TURN_USD });
    this.files.set(terminal.env.WHILLY_RESULT_FILE, JSON.stringify({ status }));
    this.fileEvent();
    await this.time.sleep(this.random.below(20));
    if (terminal.argv[0] === "/one-shot") terminal.finish(exited(0));
  }

  /** Whether the landing queue runs the command, and no step of a task. Ask while it runs. */
  isQueues({ id }) {
    return placeOf(this.state.terminals.get(id).owner) === "queue";
  }

  /** Whether it runs on top of work that has yet to land, and so ends early if that fails. Ask while it runs. */
  isSpeculative({ id }) {
    const { plan, task } = this.state.terminals.get(id);
    const { queue, tip } = this.state.plans.get(plan);
    return (queue.get(task)?.onto ?? tip) !== tip;
  }

  isOnBase({ id }) {
    return this.state.terminals.get(id).owner.includes(" check base.");
  }

  check(terminal) {
    const content = filesIn(this.files, terminal.cwd);
    const green = isGreen(content);
    if (green && !terminal.end) this.passed.add(treeId(content));
    terminal.finish(exited(green ? 0 : 1));
  }
}
