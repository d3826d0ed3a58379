// npm run fuzz [SECONDS] [TARGET] shares the time among the targets whose name has that word. SEED repeats a run.
import { register } from "node:module";
import vm from "node:vm";
import fc from "fast-check";

register("./typescript.js", import.meta.url);
process.setSourceMapsEnabled(true);
const { mutations } = await import("./inputs.ts");
const { attempt, TARGETS } = await import("./targets.ts");

/** No text of this many characters may take this much of the processor's time. */
const LONG = { chars: 20_000, ms: 1000 };
/** A regular expression that never ends is stopped after this long. */
const HUNG_MS = 10_000;
const SHRINK_MS = 2000;

const args = process.argv.slice(2);
const seconds = /^\d+$/.test(args[0]) ? Number(args.shift()) : 60;
const chosen = Object.entries(TARGETS).filter(([name]) => name.includes(args[0] ?? ""));
const seed = Number(process.env.SEED ?? Date.now() % 2 ** 31);
if (chosen.length === 0) {
  console.error(`There is no target "${args[0]}". There is: ${Object.keys(TARGETS).join(", ")}.`);
  process.exit(64);
}

const call = new vm.Script("run()");
const context = vm.createContext({});

async function timed(target, text) {
  const began = process.cpuUsage();
  context.run = () => attempt(target, text);
  await call.runInContext(context, { timeout: HUNG_MS });
  const ms = process.cpuUsage(began).user / 1000;
  if (ms > LONG.ms) throw new Error(`It took ${ms.toFixed(0)} ms.`);
}

/** Removes ever smaller stretches of the text, for as long as it still fails. */
async function shortest(text, fails) {
  const untilMs = Date.now() + SHRINK_MS;
  for (let length = text.length >> 1; length > 0; length >>= 1) {
    for (let at = 0; at < text.length && Date.now() < untilMs; ) {
      const shorter = text.slice(0, at) + text.slice(at + length);
      if (await fails(shorter)) text = shorter;
      else at += length;
    }
  }
  return text;
}

const faultOf = (target, text) =>
  timed(target, text).then(
    () => null,
    (error) => error,
  );
const shown = (text) =>
  JSON.stringify(text).replace(/[^ -~]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Returns how many inputs it tried, and prints the first that fails. */
async function search(name, target, arbitrary, ms) {
  const textOf = (input) => (input.unit ? input.before + input.unit.repeat(input.times) + input.after : input);
  const untilMs = Date.now() + ms;
  let tried = 0;
  for (let round = 0; Date.now() < untilMs; round++) {
    for (const input of fc.sample(arbitrary, { seed: seed + round, numRuns: 100 })) {
      if (Date.now() >= untilMs) break;
      tried++;
      const fault = await faultOf(target, textOf(input));
      if (!fault) continue;
      const shrink = (text, whole) =>
        shortest(text, async (part) => (await faultOf(target, whole(part)))?.name === fault.name);
      let spelt;
      if (input.unit) {
        const before = await shrink(input.before, (part) => textOf({ ...input, before: part }));
        const after = await shrink(input.after, (part) => textOf({ ...input, before, after: part }));
        spelt = `${shown(before)} + ${shown(input.unit)}.repeat(${input.times}) + ${shown(after)}`;
      } else spelt = shown(await shrink(input, (part) => part));
      const why = fault.stack
        .split("\n")
        .slice(0, 14)
        .map((line) => `  ${shown(line.slice(0, 200)).slice(1, -1)}`);
      console.log(`${name} FAILED with SEED=${seed} on ${spelt}\n${why.join("\n")}`);
      process.exitCode = 1;
      return tried;
    }
  }
  return tried;
}

for (const [name, target] of chosen) {
  const { ordinary, pumped } = mutations(target.seeds);
  const ms = (seconds * 1000) / chosen.length / 2;
  const [short, long] = [
    await search(name, target, ordinary, ms),
    await search(name, target, pumped(target.longChars ?? LONG.chars), ms),
  ];
  console.log(`${name}: ${short} short inputs, ${long} long`);
}
