// Makes a clone ready for `npm test` and `npm run demo`: installs what is missing, then bundles.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bundleOrExit } from "./bundle.js";
import { ROOT } from "./folder.js";

const manifest = (folder) => JSON.parse(readFileSync(join(ROOT, folder, "package.json"), "utf8"));

function isInstalled([name, version]) {
  try {
    return manifest(`node_modules/${name}/`).version === version;
  } catch {
    return false;
  }
}

// The development packages include Claude Code, a large download that the demo has no use for.
const forTests = process.argv.includes("--dev");
const { dependencies, devDependencies } = manifest("");
if (!Object.entries({ ...dependencies, ...(forTests && devDependencies) }).every(isInstalled)) {
  const args = ["ci", forTests ? "--include=dev" : "--omit=dev"];
  const { status } = spawnSync("npm", args, { cwd: ROOT, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}
await bundleOrExit({ replace: true });
