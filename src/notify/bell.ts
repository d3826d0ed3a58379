import type { Notifier } from "../ports/notifier.ts";

/** Rings on the terminal of a run in the foreground. Each open panel rings on its own. */
export const bell: Notifier = async () => {
  const inSession = process.env.WHILLY_TERMINAL?.startsWith("controller-");
  if (process.stderr.isTTY && !inSession) process.stderr.write("\x07");
};
