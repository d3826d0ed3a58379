import type { Notifier } from "../api/notifier.ts";

/** Rings on the controller's own terminal. tmux passes that on to whoever is attached to its session. */
export const bell: Notifier = async () => {
  if (process.stderr.isTTY) process.stderr.write("\x07");
};
