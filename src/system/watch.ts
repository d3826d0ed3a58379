/**
 * Calls back when something changes at these paths, two levels deep. File events can be lost and watchers can run
 * out, so every caller also looks again on a timer. Resolves, once it is watching, to the way to stop.
 */
export async function watchPaths(paths: string[], onChange: () => void): Promise<() => Promise<void>> {
  const { watch } = await import("chokidar");
  const watcher = watch(paths, { ignoreInitial: true, depth: 1, atomic: false });
  watcher.on("all", onChange);
  await new Promise<unknown>((resolve) => watcher.once("ready", () => resolve(null)).on("error", resolve));
  return () => watcher.close();
}
