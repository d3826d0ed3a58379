import { filesIn } from "./fake-disk.ts";
import { treeId } from "./fake-git.ts";
import { randomFrom, Time } from "./time.ts";

export const TURN_USD = 0.25;

/** The one check of the simulated project: no broken file, no conflict left in, and not both halves of a clash. */
export const isGreen = (content) =>
  !Object.values(content).some((text) => text.includes("BROKEN") || text.includes("<<<<<<<")) &&
  Object.values(content).filter((text) => text === "CLASH").length < 2;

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

  constructor(seed) {
    this.random = randomFrom(seed);
  }

  /** Some are dropped, as the real ones are. */
  fileEvent = () => {
    this.stirred = true;
    if (this.random.chance(0.8)) this.time.after(this.random.below(30), () => this.wake());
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

  check(terminal) {
    const content = filesIn(this.files, terminal.cwd);
    const green = isGreen(content);
    if (green && !terminal.end) this.passed.add(treeId(content));
    terminal.finish(exited(green ? 0 : 1));
  }
}
