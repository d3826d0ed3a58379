/** Files as a map from absolute path to text. */
export function fakeDisk(files) {
  return {
    read: (path) => files.get(path) ?? null,
    readLines(path, offset) {
      const lines = (files.get(path) ?? "").slice(offset).split("\n").slice(0, -1);
      return lines.map((text, index) => ({ text, end: offset + lines.slice(0, index + 1).join("\n").length + 1 }));
    },
    size: (path) => files.get(path)?.length ?? 0,
    list: (folder) => Object.keys(filesIn(files, folder)),
    digest: (path) => files.get(path) ?? null,
    write: (path, text) => void files.set(path, text),
    copy: (from, to) => void files.set(to, files.get(from)),
    move(from, to) {
      if (files.has(from)) files.set(to, files.get(from));
      files.delete(from);
    },
    remove(path) {
      for (const file of [path, ...Object.keys(filesIn(files, path)).map((name) => `${path}/${name}`)])
        files.delete(file);
    },
  };
}

export const filesIn = (files, folder) =>
  Object.fromEntries(
    [...files]
      .filter(([path]) => path.startsWith(`${folder}/`))
      .map(([path, text]) => [path.slice(folder.length + 1), text]),
  );
