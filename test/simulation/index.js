// npm run simulate -- [COUNT [FIRST]]: runs that many seeds, on every core.
import { once } from "node:events";
import { rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { build } from "esbuild";

const PROGRESS_EVERY = 1000;

const [count = 20_000, first = 0, ...rest] = process.argv.slice(2).map((word) => (/^\d+$/.test(word) ? +word : NaN));
if (!(count > 0 && first >= 0) || rest.length > 0) {
  console.error("Usage: npm run simulate -- [COUNT [FIRST]]");
  process.exit(64);
}

// Inside the package, where the source finds its recipes.
const folder = fileURLToPath(new URL(`../../dist.simulation-${process.pid}`, import.meta.url));
const outfile = `${folder}/worker.mjs`;
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(130));
const entryPoints = [fileURLToPath(new URL("worker.ts", import.meta.url))];
await build({ entryPoints, outfile, bundle: true, packages: "external", format: "esm", platform: "node" });

let [taken, done, failed] = [0, 0, 0];
const tally = () => `${done} of ${count} seeds run, ${failed} failed, in ${Math.round(performance.now() / 1000)} s`;

async function work() {
  const worker = new Worker(outfile);
  while (taken < count) {
    const seed = first + taken++;
    worker.postMessage(seed);
    const [{ kind, failure }] = await once(worker, "message").catch((error) => {
      throw new Error(`Seed ${seed} ended its thread. To repeat it: npm run simulate -- 1 ${seed}`, { cause: error });
    });
    if (failure) {
      failed++;
      console.log(`Seed ${seed} (${kind}) failed: ${failure}\nTo repeat it: npm run simulate -- 1 ${seed}\n`);
    }
    if (++done % PROGRESS_EVERY === 0 && done < count) console.log(tally());
  }
  await worker.terminate();
}

await Promise.all(Array.from({ length: Math.min(count, availableParallelism()) }, work));
console.log(tally());
process.exitCode = failed > 0 ? 1 : 0;
