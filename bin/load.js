// Runs the bundle from V8's code cache. Compiling it anew would take most of a short command's time.
const fs = require("node:fs");
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");

/** These start again and again, for status lines and for every pane, so each has a bundle without the others' code. */
const APART = ["status", "keeplog"];

const DIST = join(__dirname, "..", "dist");

const bundleName = (command) => (APART.includes(command) ? `${command}.cjs` : "whilly.cjs");

function run(folder) {
  // A cache holds the functions that one run called, and is read whole, so each command has its own.
  const command = /^[a-z]+$/.exec(process.argv[2] ?? "")?.[0] ?? "other";
  const filename = join(folder, bundleName(command));
  // V8 tells sources apart by their length alone.
  const cache = join(folder, `${command}.${fs.statSync(filename).mtimeMs}.cache`);
  const cachedData = attempt(() => fs.readFileSync(cache));
  // The bundle is ASCII, and one function.
  const script = new Script(fs.readFileSync(filename).toString("latin1"), { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    process.once("exit", (exitCode) => exitCode === 0 && attempt(() => keep(script, cache)));
  }
  // Wherever it is kept, it finds its packages and whilly's files from here.
  const url = pathToFileURL(join(DIST, bundleName(command))).href;
  script.runInThisContext()(createRequire(url), url, (specifier) => import(specifier));
}

function keep(script, cache) {
  const draft = `${cache}.${process.pid}`;
  fs.writeFileSync(draft, script.createCachedData(), { flush: true });
  fs.renameSync(draft, cache);
}

/** With no cache, as in a folder that cannot be written to, whilly only starts more slowly. */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

module.exports = { APART, DIST, bundleName, run };
