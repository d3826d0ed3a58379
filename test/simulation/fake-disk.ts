/** Files as a map from absolute path to text. */
export function fakeDisk(files) {
  return {
    read: (path) => files.get(path) ?? null,
    readLines(path, offset) {
      const [whole, lines] = [files.get(path) ?? "", []];
      for (let start = offset, end = whole.indexOf("\n", start); end >= 0; end = whole.indexOf("\n", start)) {
        lines.push({ text: whole.slice(start, end), end: end + 1 });
        start = end + 1;
      }
      return lines;
    },
    size: (path) => files.get(path)?.length ?? 0,
    list: (folder) => Object.keys(filesIn(files, folder)),
    digest: (path) => files.get(path) ?? null,
    write: (path, text) => void files.set(path, text),
    makeFolder() {},
    empty: (path) => void files.set(path, ""),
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

export function filesIn(files, folder) {
  const [prefix, found] = [`${folder}/`, {}];
  for (const path of files.keys()) if (path.startsWith(prefix)) found[path.slice(prefix.length)] = files.get(path);
  return found;
}
