/** Files as a map from absolute path to text. */
export function fakeDisk(files) {
  return {
    read: (path) => files.get(path) ?? null,
    readLines(path, offset) {
      const text = (files.get(path) ?? "").slice(offset);
      return { lines: text.split("\n").slice(0, -1), offset: offset + text.lastIndexOf("\n") + 1 };
    },
    list: (folder) => Object.keys(filesIn(files, folder)),
    digest: (path) => files.get(path) ?? null,
    write: (path, text) => void files.set(path, text),
    copy: (from, to) => void files.set(to, files.get(from)),
    move(from, to) {
      if (files.has(from)) files.set(to, files.get(from));
      files.delete(from);
    },
    remove: (path) => void files.delete(path),
  };
}

export const filesIn = (files, folder) =>
  Object.fromEntries(
    [...files]
      .filter(([path]) => path.startsWith(`${folder}/`))
      .map(([path, text]) => [path.slice(folder.length + 1), text]),
  );
