// Bundles src/ into dist/, for `load.js` to run.
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const { join } = require("node:path");
const { APART, DIST, bundleName } = require("./load.js");
const { loadedOnFirstCall, onlyFor } = require("./shortcuts.js");

const root = join(__dirname, "..");

async function bundleOrExit({ replace, folder: dist = DIST }) {
  // Built apart and renamed into place, so that two first starts at once never see half a bundle.
  const draft = `${dist}.${process.pid}`;
  try {
    const hash = sourceHash();
    for (const command of [undefined, ...APART]) await bundle(draft, hash, command);
    if (replace) fs.rmSync(dist, { recursive: true, force: true });
    fs.renameSync(draft, dist);
  } catch (error) {
    fs.rmSync(draft, { recursive: true, force: true });
    if (!replace && fs.existsSync(dist)) return;
    console.error(`whilly could not build itself in ${dist}: ${error.message}`);
    console.error("In a clone, run npm ci. Otherwise install it again, without --omit=optional.");
    process.exit(70);
  }
}

async function bundle(outdir, hash, command) {
  const { build } = require("esbuild");
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: [command === "keeplog" ? "src/hosts/log-keeper.ts" : "src/cli/main.ts"],
    write: false,
    bundle: true,
    // Node 20 can keep compiled code for a script, and not for a module.
    format: "cjs",
    // With no templates left, `asAscii` cannot change what `String.raw` gives.
    supported: { "dynamic-import": false, "template-literal": false },
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    // Three are native, and the last is large and seldom needed.
    external: ["@photostructure/sqlite", "node-pty", "@napi-rs/keyring", "undici"],
    plugins: [loadedOnFirstCall, ...(command ? [onlyFor(command)] : [])],
    banner: { js: "(function (require, WHILLY_URL, WHILLY_IMPORT) {" },
    footer: { js: "})" },
    define: { WHILLY_BUILD: JSON.stringify(hash), "import.meta.url": "WHILLY_URL" },
    logLevel: "silent",
  });
  fs.mkdirSync(outdir, { recursive: true });
  fs.writeFileSync(join(outdir, bundleName(command)), asAscii(outputFiles[0].text));
}

/** esbuild has escaped all but regular expressions and comments. */
const asAscii = (code) =>
  code.replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

function sourceHash() {
  const files = fs.readdirSync(join(root, "src"), { recursive: true }).filter((name) => name.endsWith(".ts"));
  const hash = createHash("sha256");
  for (const name of files.sort()) hash.update(fs.readFileSync(join(root, "src", name)));
  return hash.digest("hex").slice(0, 12);
}

function isFresh() {
  const file = join(DIST, bundleName());
  return fs.existsSync(file) && fs.readFileSync(file, "latin1").includes(sourceHash());
}

module.exports = { bundleOrExit, isFresh };

if (require.main === module) bundleOrExit({ replace: true });
