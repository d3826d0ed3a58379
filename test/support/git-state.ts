import fs from "node:fs";

/** What of git's is the person's own: their stash, settings and hooks. */
export const gitStateOf = (p) => ({
  stash: p.git("stash", "list", "--format=%H %s"),
  settings: [p.read(".git/config"), p.read(`${p.home}/.gitconfig`), p.read(".git/info/exclude")],
  hooks: fs.readdirSync(`${p.root}/.git/hooks`).map((name) => [name, p.read(`.git/hooks/${name}`)]),
});
