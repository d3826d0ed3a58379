import type { State } from "../core/state.ts";
import { Session } from "./session.ts";
import { Tmux } from "./tmux.ts";

/** The last run's session, on the server where it was made, whichever tmux the caller is in. It may have ended. */
export const lastSession = (root: string, { run }: State, env?: Record<string, string>): Session | null =>
  run?.session ? new Session(new Tmux(run.session.socket, env), root) : null;

/** The last run's session if it still lives, since agents may be in it. Otherwise one on the server asked for. */
export async function sessionFor(root: string, state: State, socket: string | undefined, env?: Record<string, string>) {
  const last = lastSession(root, state, env);
  return last && (await last.panes()).length > 0 ? last : new Session(new Tmux(socket, env), root);
}
