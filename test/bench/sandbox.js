// What the sandbox costs, in a chain of tasks that each commit a file.
import { COMMIT, chain, inScratch, median, REPORT } from "./scratch.js";

const TASKS = 15;

/** The medians: from the prompt's being written to the agent's first line, and of a whole task. */
const timed = (sandbox) =>
  inScratch(
    {
      tasks: chain(TASKS),
      agent: `echo $(($(date +%s%3N) - $(date -r "$WHILLY_PROMPT_FILE" +%s%3N))) > "$WHILLY_TASK_ID.ms"; ${COMMIT}; ${REPORT}`,
      settings: `sandbox = ${sandbox}\nauto_merge = "yes"`,
    },
    async (box) => {
      const task = (await box.timeRun()) / TASKS;
      return { task, launch: median(chain(TASKS).map(({ id }) => Number(box.read(`${id}.ms`)))) };
    },
  );

export default {
  async "sandbox: what it adds"() {
    const [without, inside] = [await timed(false), await timed(true)];
    const added = (key) => ({
      value: inside[key] - without[key],
      measured: `${Math.round(inside[key])} against ${Math.round(without[key])}`,
      unit: `ms to a ${key}`,
    });
    return [{ ...added("launch"), most: 100 }, added("task")];
  },
};
