/** As often as a real client looks again. */
const POLL_MS = 40;

/**
 * What a person has of whilly: runs, and commands as `runtime/client.ts` gives them. `live` starts a controller with
 * the lock, and returns its `ask` and its `end`. Both come to null if it is gone before it has the answer.
 */
export class Desk {
  /** Resolves when the run has ended, however many controllers that took. Null when there is none. */
  running = null;
  exitCode = null;
  #holder = null;

  constructor(stage, live) {
    this.stage = stage;
    this.live = live;
  }

  start(path) {
    const { time, random } = this.stage;
    const run = async () => {
      for (let restarted = false; ; restarted = true) {
        while (this.#holder) await this.#holder.end;
        const exitCode = await this.#hold({ path, restarted });
        if (exitCode !== null) return exitCode;
        await time.sleep(random.below(400));
      }
    };
    this.running = run().then((exitCode) => {
      Object.assign(this, { exitCode, running: null });
    });
  }

  async send(command) {
    for (;;) {
      const answer = await (this.#holder ? this.#holder.ask(command) : this.#hold({ command }));
      if (answer) return answer;
      await this.stage.time.sleep(POLL_MS);
    }
  }

  #hold(purpose) {
    const { ask, end } = this.live(purpose);
    this.#holder = { ask, end: end.finally(() => (this.#holder = null)) };
    return this.#holder.end;
  }
}

/** Runs the backlog and gives each of the cast's decisions. One that came too late for the run needs another. */
export async function attend(desk, cast) {
  const { stage } = desk;
  let decided = false;
  do {
    decided = false;
    desk.start("tasks.json");
    for (;;) {
      await Promise.race([stage.time.sleep(500), desk.running]);
      cast.people?.();
      const decision = cast.decision?.();
      if (!decision && !desk.running) break;
      if (decision) decided = await desk.send(decision);
    }
  } while (decided && stage.tasks.some((task) => task.execution));
}
