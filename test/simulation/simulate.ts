import assert from "node:assert";
import { agentsIn, lookupIn } from "../../src/agents/registry.ts";
import { BacklogText } from "../../src/backlog/backlog-text.ts";
import { loadPipeline } from "../../src/config/pipeline/index.ts";
import { settingsSchema } from "../../src/config/schema.ts";
import { Controller } from "../../src/controller/controller.ts";
import { IN_MEMORY, Journal } from "../../src/journal/journal.ts";
import { builtInSteps } from "../../src/steps/index.ts";
import { fakeDisk } from "./fake-disk.ts";
import { fakeGit } from "./fake-git.ts";
import { doTurn, fakeHost, isGreen } from "./fake-host.ts";
import { randomFrom, Time } from "./time.ts";

// The real controller, journal, steps and landing queue, in a world of fakes that a seed makes repeatable.

export const ATTEMPTS = 6;
const HOUR_MS = 3_600_000;
const PLACES = { root: "/repo", run: "/run", logs: "/logs", handoff: "/handoff", worktrees: "/trees" };
const pipeline = loadPipeline("recipe:default", { root: "/repo", attempts: ATTEMPTS, steps: builtInSteps });

const EFFECTS = new Set([
  ...["append", "write", "copy", "move", "remove", "launch", "paste", "close"],
  ...["moveBranch", "deleteBranch", "fastForward", "addWorktree", "removeWorktree", "commit", "merge", "reset"],
]);

class Killed extends Error {}

/**
 * Runs the tasks to the end. Before and after each effect `killAt` is asked, with a count of those moments, whether
 * the controller dies there. A dead one can do nothing more, and a new one starts from the journal.
 */
export async function simulate({ seed, tasks, maxParallel, autoMerge = "no", killAt = () => false }) {
  const [time, random, files] = [new Time(), randomFrom(seed), new Map()];
  const kinds = Object.fromEntries(tasks.map(({ id, kind }) => [id, kind]));
  let life = null;
  const fileEvent = () => random.chance(0.8) && time.after(random.below(30), () => life.dead || life.controller.wake());
  const repository = fakeGit(files, (branch, content) => assert(isGreen(content), `${branch} moved to a red tree`));
  const { host, terminals, counts } = fakeHost({ time, random, files, kinds, fileEvent });
  const backlog = { text: JSON.stringify({ tasks: tasks.map((task) => ({ ...task, description: task.id })) }) };
  const settings = settingsSchema.parse({
    max_parallel: maxParallel,
    resource_check_enabled: false,
    checks: ["check"],
    setup: ["setup"],
    auto_merge: autoMerge,
    agents: { "one-shot": { command: ["/one-shot"] }, living: { command: ["/living"], interactive: true } },
  });
  const outcome = { moments: 0, kills: 0, ids: 0, events: [], exitCode: null, error: null };

  function startController() {
    const self = { dead: false };
    life = self;
    const moment = () => {
      if (!self.dead && killAt(++outcome.moments)) {
        self.dead = true;
        outcome.kills++;
        time.after(random.below(400), startController);
      }
      if (self.dead) throw new Killed();
    };
    const mortal =
      (name, call) =>
      (...args) => {
        if (self.dead) throw new Killed();
        if (EFFECTS.has(name)) moment();
        const result = call(...args);
        if (EFFECTS.has(name)) moment();
        return result;
      };
    const wrap = (object, wrapper) =>
      Object.fromEntries(Object.entries(object).map(([name, call]) => [name, wrapper(name, call)]));
    const slow = (name, call) =>
      name === "endOf"
        ? mortal(name, call)
        : async (...args) => {
            await time.sleep(random.below(8));
            return mortal(name, call)(...args);
          };

    const journal = replay(outcome.events, time);
    journal.listen((event) => outcome.events.push(event));
    journal.append = mortal("append", journal.append.bind(journal));
    const world = {
      git: wrap(repository.git, slow),
      host: wrap(host, slow),
      disk: wrap(fakeDisk(files), mortal),
      clock: {
        nowMs: () => time.now,
        after: (delayMs, callback) => time.after(delayMs, () => self.dead || callback()),
      },
      newId: () => `id${++outcome.ids}`,
      freePort: async () => 20_000 + random.below(50),
      redact: (text) => text,
    };
    const setup = {
      journal,
      world,
      settings,
      places: PLACES,
      agents: lookupIn(agentsIn(settings, PLACES)),
      steps: builtInSteps,
      pipeline: () => pipeline,
    };
    const openSource = () => memorySource(backlog, mortal);
    self.controller = new Controller({ ...setup, template: (name) => name, openSource }, world.newId());
    const request = {
      path: "tasks.json",
      flags: {},
      wait: false,
      pid: 1,
      session: { name: "s", socket: "s" },
      warnings: [],
    };
    self.controller.run(request).then(
      (exitCode) => Object.assign(outcome, { exitCode, state: journal.state }),
      (error) => self.dead || Object.assign(outcome, { error }),
    );
  }

  // People look at their handoffs now and then, and answer each once.
  function people() {
    for (const { id } of tasks.filter(({ agent }) => agent === "human")) {
      const opened = outcome.events.filter((event) => event.task === id && event.type === "turn_opened").length;
      if (!files.has(`/handoff/${id}/prompt.md`) || (counts.turns[id] ?? 0) >= opened) continue;
      counts.turns[id] = opened;
      doTurn(files, `/trees/tasks/task/${id}`, id, kinds[id], opened);
      files.set(`/handoff/${id}/result.json`, '{"status":"complete"}');
      fileEvent();
    }
    time.after(500, people);
  }

  startController();
  people();
  await time.runUntil(() => outcome.exitCode !== null || outcome.error, HOUR_MS);
  if (outcome.error) throw outcome.error;
  const statuses = Object.fromEntries(
    new BacklogText(backlog.text, "").backlog.tasks.map(({ spec, status }) => [spec.id, status]),
  );
  return { ...outcome, ...repository, counts, terminals, statuses };
}

function replay(events, time) {
  let replayedAtMs = null;
  const journal = Journal.open(IN_MEMORY, () => replayedAtMs ?? time.now);
  for (const { seq: _, atMs, ...event } of events) {
    replayedAtMs = atMs;
    journal.append([event]);
  }
  replayedAtMs = null;
  return journal;
}

function memorySource(backlog, mortal) {
  let content = null;
  return {
    path: "tasks.json",
    changed: () => content?.text !== backlog.text,
    parse: (text) => new BacklogText(text, "tasks.json").backlog,
    read(options) {
      content = new BacklogText(backlog.text, "tasks.json", options);
      return content.backlog;
    },
    write: mortal("write", (outcomes) => {
      const sightings = content.apply(outcomes);
      backlog.text = content.text;
      return sightings;
    }),
  };
}
