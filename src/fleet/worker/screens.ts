import QuickLRU from "quick-lru";
import { shortHash } from "../../core/names.ts";
import type { Picture, TerminalView } from "../../hosts/pane-view.ts";
import { viewOfPane } from "../../hosts/pane-view.ts";
import { lstat } from "../../system/disk.ts";
import type { WorkerQuestion } from "../protocol.ts";
import type { Replica } from "./replica.ts";

/** A window that is resized prints nothing. */
const LONGEST_MS = 1000;

type Asking<Type> = Extract<WorkerQuestion, { type: Type }>;

interface WatchedScreen {
  view: Promise<TerminalView | null>;
  size?: string;
  last?: { stamp: string; atMs: number; picture: Picture; mark: string };
  typing: Promise<unknown>;
}

/** Shows a worker's panes to those who ask from home, and types for them. */
export class Screens {
  readonly #screens = new QuickLRU<string, WatchedScreen>({ maxSize: 100 });

  /** Null once the terminal has gone. It has no `picture` if the asker's is still right. */
  async picture(
    replica: Replica,
    { terminal, since, size }: Asking<"picture">,
  ): Promise<{ mark: string; picture?: Picture } | null> {
    const screen = this.#screenOf(replica, terminal);
    const view = await screen.view;
    if (!view) return this.#notYet(replica, terminal);
    if (size && screen.size !== JSON.stringify(size)) await view.resize(size);
    screen.size = size ? JSON.stringify(size) : screen.size;
    const log = lstat(replica.logOf(terminal));
    const stamp = `${log?.size} ${log?.mtimeMs} ${screen.size}`;
    if (screen.last?.stamp !== stamp || performance.now() - screen.last.atMs > LONGEST_MS) {
      const taken = await view.picture();
      if (!taken) return null;
      const picture = { ...taken, text: replica.outpost.secrets.redact(taken.text) };
      screen.last = { stamp, atMs: performance.now(), picture, mark: shortHash(JSON.stringify(picture), 12) };
    }
    const { mark, picture } = screen.last;
    return mark === since ? { mark } : { mark, picture };
  }

  async type(replica: Replica, { terminal, typing }: Asking<"type">): Promise<true> {
    const screen = this.#screenOf(replica, terminal);
    screen.typing = screen.typing.then(async () => (await screen.view)?.type(typing)).catch(() => {});
    await screen.typing;
    return true;
  }

  #notYet({ record }: Replica, terminal: string): { mark: string } | null {
    this.#screens.delete(terminal);
    return record.terminals[terminal]?.hasEnded ? null : { mark: "" };
  }

  #screenOf({ outpost }: Replica, terminal: string): WatchedScreen {
    const screen = this.#screens.get(terminal) ?? {
      view: viewOfPane(outpost.session, terminal),
      typing: Promise.resolve(),
    };
    this.#screens.set(terminal, screen);
    return screen;
  }
}
