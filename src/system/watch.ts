import { watch } from "chokidar";

/**
 * Calls back when one of these files changes, or something in one of these folders or a folder directly in it. File
 * events can be lost and watchers can run out, so every caller also looks again on a timer. Returns the way to stop.
 */
export function watchPaths(paths: string[], onChange: () => void, { persistent = true } = {}): () => void {
  const watcher = watch(paths, { depth: 1, ignoreInitial: true, atomic: false, persistent });
  // `ready` covers what changed while the watch was being set up.
  watcher.on("all", onChange).on("ready", onChange);
  watcher.on("error", () => {});
  return () => void watcher.close();
}
