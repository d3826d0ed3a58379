// Bundles src/ into one file in dist/, which `load.js` runs.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { BUNDLE } from "./load.js";

const self = fileURLToPath(import.meta.url);
const root = join(self, "..", "..");

export async function bundleOrExit({ replace }) {
  const dist = join(root, "dist");
  // Built apart and renamed into place, so that two first starts at once never see half a bundle.
  const draft = `${dist}.${process.pid}`;
  try {
    await bundle(draft);
    if (replace) fs.rmSync(dist, { recursive: true, force: true });
    fs.renameSync(draft, dist);
  } catch (error) {
    fs.rmSync(draft, { recursive: true, force: true });
    if (!replace && fs.existsSync(dist)) return;
    console.error(`whilly could not build itself in ${root}: ${error.message}`);
    console.error("In a clone, run npm ci. In a folder that you cannot write to, run whilly once as its owner.");
    process.exit(70);
  }
}

async function bundle(outdir) {
  const { build } = await import("esbuild");
  await build({
    absWorkingDir: root,
    entryPoints: ["src/cli/main.ts"],
    outfile: join(outdir, BUNDLE),
    bundle: true,
    // Node 20 can keep compiled code for a script, and not for a module.
    format: "cjs",
    supported: { "dynamic-import": false },
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    // These are native.
    external: ["libsql", "node-pty", "@napi-rs/keyring"],
    define: { WHILLY_BUILD: JSON.stringify(sourceHash()), "import.meta.url": "WHILLY_URL" },
    logLevel: "silent",
  });
}

function sourceHash() {
  const files = fs.readdirSync(join(root, "src"), { recursive: true }).filter((name) => name.endsWith(".ts"));
  const hash = createHash("sha256");
  for (const name of files.sort()) hash.update(fs.readFileSync(join(root, "src", name)));
  return hash.digest("hex").slice(0, 12);
}

if (process.argv[1] === self) await bundleOrExit({ replace: true });
