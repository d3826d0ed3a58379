import { inspect } from "node:util";
import { parentPort } from "node:worker_threads";
import { kindOf, runSeed } from "./seeds.ts";

parentPort.on("message", async (seed) => {
  const failure = await runSeed(seed).then(
    () => null,
    (error) => inspect(error),
  );
  parentPort.postMessage({ seed, kind: kindOf(seed), failure });
});
