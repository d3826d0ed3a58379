import type { Layout } from "../config/layout.ts";
import { ownFiles } from "../config/places.ts";
import type { Session } from "../hosts/session.ts";
import { arrange } from "../hosts/stage.ts";
import { isLocked } from "../journal/lock.ts";

/** Long enough for a run that is starting to take the lock, and for whoever started it to attach. */
const LINGER_MS = 4000;

/** The tmux side of the panel that lives in the session: it keeps the panes tiled, and closes up after the run. */
export class Stagehand {
  #work: Promise<unknown> = Promise.resolve();
  #shape = "";
  #busyAtMs = Date.now();

  constructor(
    readonly session: Session,
    private readonly layout: Layout,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Arranges the panes if `shape`, which stands for the terminals and the panel's size, has changed. */
  tidy(shape: string): void {
    if (shape === this.#shape) return;
    this.#shape = shape;
    // A pane that ends halfway through makes tmux refuse. Its end brings another shape, so nothing is lost.
    this.#then(() => shape === this.#shape && arrange(this.session, this.layout).catch(() => {}));
  }

  focus(terminal: string): void {
    this.#then(() => arrange(this.session, this.layout, terminal));
  }

  /** The controller ends the session itself, unless someone is in it then. This is for when they have left. */
  closeIfAbandoned(): void {
    if (isLocked(ownFiles(this.session.root).lock)) this.#busyAtMs = Date.now();
    else if (Date.now() - this.#busyAtMs > LINGER_MS) {
      this.#busyAtMs = Date.now();
      this.#then(() => this.session.closeIfUnused());
    }
  }

  #then(action: () => unknown): void {
    this.#work = this.#work.then(action).catch(this.onError);
  }
}
