// Makes a clone ready for `npm test` and `npm run demo`: installs what is missing, then bundles.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { bundleOrExit } from "./bundle.js";

const root = new URL("..", import.meta.url);
const manifest = (folder) => JSON.parse(readFileSync(new URL(`${folder}package.json`, root), "utf8"));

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
  const { status } = spawnSync("npm", args, { cwd: fileURLToPath(root), stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}
await bundleOrExit({ replace: true });
