import fs from "node:fs";
import { basename, dirname, join } from "node:path";

/**
 * Calls back when one of these files changes, or something in one of these folders or a folder directly in it. File
 * events can be lost and watchers can run out, so every caller also looks again on a timer. Returns the way to stop.
 */
export function watchPaths(paths: string[], onChange: () => void): () => void {
  const watchers = new Map<string, fs.FSWatcher>();
  const isFolder = (path: string) => fs.statSync(path, { throwIfNoEntry: false })?.isDirectory();

  function watch(key: string, folder: string, hear: (name: string | null, isNew: boolean) => void): void {
    try {
      const watcher = fs.watch(folder, (type, name) => hear(name, type === "rename"));
      watchers.set(
        key,
        watcher.on("error", () => forget(key)),
      );
    } catch {}
  }

  function forget(key: string): void {
    watchers.get(key)?.close();
    watchers.delete(key);
  }

  function follow(inner: string): void {
    forget(inner);
    if (isFolder(inner)) watch(inner, inner, onChange);
  }

  for (const path of paths) {
    if (!isFolder(path)) {
      // An editor replaces a file, which would end a watch on the file itself.
      watch(path, dirname(path), (name) => (name ?? basename(path)) === basename(path) && onChange());
      continue;
    }
    watch(path, path, (name, isNew) => {
      if (name && isNew) follow(join(path, name));
      onChange();
    });
    for (const name of fs.readdirSync(path)) follow(join(path, name));
  }
  return () => {
    for (const key of [...watchers.keys()]) forget(key);
  };
}
