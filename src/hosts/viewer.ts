import type { SessionAddress } from "../core/events.ts";
import { shellWord } from "../core/text.ts";
import { start } from "../system/exec.ts";
import type { Size } from "./grid.ts";
import type { Session } from "./session.ts";

type Arrival = { type: "switched" } | { type: "left" } | { type: "elsewhere"; how: string };

const insideSocket = (): string | undefined => process.env.TMUX?.replace(/,[^,]*,[^,]*$/, "") || undefined;

export const insideAnotherServer = ({ socket }: SessionAddress): boolean => (insideSocket() ?? socket) !== socket;

export const wayFromOutside = ({ name, socket }: SessionAddress): string =>
  `From a terminal outside tmux, run whilly attach, or: tmux -S ${shellWord(socket)} attach -t ${name}`;

/** The size that a window will have once `view` has brought the person there, if it can. */
export async function comingSize(session: Session, address: SessionAddress): Promise<Size | undefined> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || insideAnotherServer(address)) return undefined;
  const client =
    insideSocket() && (await session.tmux.ask(["display-message", "-p", "#{client_width} #{client_height}"]));
  const [columns = 0, rows = 0] = insideSocket()
    ? (client ?? "").split(" ").map(Number)
    : process.stdout.getWindowSize();
  // The status line takes a row.
  return columns > 0 && rows > 1 ? { columns, rows: rows - 1 } : undefined;
}

/**
 * Puts the session in front of the person. Inside its server their client switches to it. Outside tmux this attaches,
 * and resolves when they leave. From another server or with no terminal it says how to get there: it never nests.
 */
export async function view(session: Session, socket: string): Promise<Arrival> {
  const how = wayFromOutside({ name: session.name, socket });
  if (!process.stdin.isTTY || !process.stdout.isTTY) return { type: "elsewhere", how };
  if (insideSocket()) {
    const switched =
      insideSocket() === socket && (await session.tmux.ask(["switch-client", "-t", session.target])) !== null;
    return switched ? { type: "switched" } : { type: "elsewhere", how };
  }
  const args = [...session.tmux.serverArgs, "attach-session", "-t", session.target];
  await start("tmux", args, { stdio: "inherit" });
  return { type: "left" };
}

/** Sends the client that last pressed a key here back to the session it came from, or else detaches it. */
export async function leave(session: Session, farewell: string | null): Promise<void> {
  const format = "#{client_activity} #{?client_last_session,1,0} #{client_name}";
  const clients = (await session.tmux.ask(["list-clients", "-t", session.target, "-F", format])) ?? "";
  const [, cameFromAnother, name] = clients.split("\n").sort().at(-1)?.split(" ") ?? [];
  if (!name) return;
  // A detached client returns to `whilly attach`, which says its own farewell.
  if (cameFromAnother !== "1") return void (await session.tmux.ask(["detach-client", "-t", name]));
  await session.tmux.ask(["switch-client", "-c", name, "-l"]);
  if (farewell) await session.tmux.ask(["display-message", "-c", name, "-d", "4000", farewell]).catch(() => {});
}
