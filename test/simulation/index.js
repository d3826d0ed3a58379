// npm run simulate -- [COUNT [FIRST]]: runs that many seeds, on every core.
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { bundleWorker, runOn } from "./threads.js";

const PROGRESS_EVERY = 1000;

const [count = 20_000, first = 0, ...rest] = process.argv.slice(2).map((word) => (/^\d+$/.test(word) ? +word : NaN));
if (!(count > 0 && first >= 0) || rest.length > 0) {
  console.error("Usage: npm run simulate -- [COUNT [FIRST]]");
  process.exit(64);
}

const script = await bundleWorker();

let [taken, done, failed] = [0, 0, 0];
const tally = () => `${done} of ${count} seeds run, ${failed} failed, in ${Math.round(performance.now() / 1000)} s`;

async function work() {
  const worker = new Worker(script);
  while (taken < count) {
    const seed = first + taken++;
    const { kind, failure } = await runOn(worker, seed);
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
