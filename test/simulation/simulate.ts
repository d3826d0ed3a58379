import { agentsIn, lookupIn } from "../../src/agents/registry.ts";
import { BacklogText } from "../../src/backlog/backlog-text.ts";
import { settingsSchema } from "../../src/config/schema.ts";
import { Controller } from "../../src/controller/controller.ts";
import { builtInSteps } from "../../src/steps/index.ts";
import { fakeDisk } from "./fake-disk.ts";
import { fakeGit } from "./fake-git.ts";
import { fakeHost } from "./fake-host.ts";
import { fakeJournal } from "./fake-journal.ts";
import { Stage } from "./stage.ts";

// The real controller, fold, steps and landing queue, in a world of fakes that a seed makes repeatable.

const LIMIT_MS = 600_000;
const PLACES = { root: "/repo", run: "/run", logs: "/logs", handoff: "/handoff", worktrees: "/trees" };
const REQUEST = { path: "tasks.json", flags: {}, pid: 1, session: null, warnings: [] };

const EFFECTS = new Set([
  ...["append", "write", "copy", "move", "remove", "launch", "paste", "close"],
  ...["moveBranch", "deleteBranch", "fastForward", "addWorktree", "removeWorktree", "commit", "merge", "reset"],
]);

const KILLED = new Error("killed");

export const settingsWith = (given) =>
  settingsSchema.parse({
    resource_check_enabled: false,
    checks: ["check"],
    auto_merge: "no",
    agent_backend: "living",
    agents: { "one-shot": { command: ["/one-shot"] }, living: { command: ["/living"], interactive: true } },
    ...given,
  });

/**
 * Runs the scenario's tasks to the end. Before and after each effect `killAt` is asked, with a count of those moments,
 * whether the controller dies there. A dead one can do nothing more, and a new one starts from the journal. The moment
 * after one effect is also the moment before the next, unless something outside has changed in between.
 */
export async function simulate(scenario, killAt = () => false) {
  const { seed, tasks, settings, pipeline, wait = false } = scenario;
  const stage = new Stage(seed);
  const { time, random, files } = stage;
  const cast = scenario.cast(stage, scenario);
  const repository = fakeGit(files, (branch, tree) => {
    if (!stage.passed.has(tree)) stage.breaches.push(`${branch} moved to a tree that no check has passed: ${tree}`);
  });
  stage.passed.add(repository.git.treeOf(repository.git.tip(null)));
  const { host, terminals, peak } = fakeHost(cast, stage.fileEvent);
  const stored = fakeJournal(time);
  const backlog = { text: JSON.stringify({ tasks: tasks.map((task) => ({ ...task, description: task.id })) }) };
  const agents = lookupIn(agentsIn(settings, PLACES));
  const outcome = { moments: 0, kills: 0, exitCode: null, error: null };
  let ids = 0;
  /** Takes a command from a person, while a run is going. */
  let post = null;
  /** Posted and not yet answered. If the controller dies meanwhile, the client carries it out by itself. */
  let asked = null;

  /** One controller's life: a run, or with a `command` only that. */
  function live(command) {
    let [dead, answered] = [false, false];
    asked = null;
    const moment = () => {
      if (!killAt(++outcome.moments)) return;
      dead = true;
      post = null;
      outcome.kills++;
      time.after(random.below(400), () => live(asked));
      throw KILLED;
    };
    const mortal = (name, call) => {
      const isEffect = EFFECTS.has(name);
      return (...args) => {
        if (dead) throw KILLED;
        if (!isEffect || args[0].length === 0) return call(...args);
        if (stage.stirred) moment();
        stage.stirred = false;
        const result = call(...args);
        moment();
        return result;
      };
    };
    const slow = (name, call) => {
      const guarded = mortal(name, call);
      return name === "endOf" ? guarded : (...args) => time.sleep(random.below(8)).then(() => guarded(...args));
    };

    const journal = stored.open();
    journal.listen(({ type }) => {
      if (type === "command_answered" && asked) [asked, answered] = [null, true];
    });
    journal.append = mortal("append", journal.append);
    const world = {
      git: wrap(repository.git, slow),
      host: wrap(host, slow),
      disk: wrap(fakeDisk(files), mortal),
      clock: {
        nowMs: () => time.now,
        after: (delayMs, callback) => time.after(delayMs, () => dead || callback()),
      },
      newId: () => `id${++ids}`,
      freePort: async () => 20_000 + random.below(500),
      redact: (text) => text,
    };
    const holder = world.newId();
    const controller = new Controller(
      {
        ...{ journal, world, settings, agents, places: PLACES, steps: builtInSteps },
        pipeline: () => pipeline,
        template: (name) => name,
        openSource: () => memorySource(backlog, mortal),
      },
      holder,
    );
    stage.state = journal.state;
    stage.wake = () => dead || controller.wake();
    post = command ? null : (posted) => journal.post(holder, posted);

    // A run ends when all that is left waits for a review. Its person then decides, and runs it again.
    const ended = (exitCode) => {
      post = null;
      const decision = command ? null : (asked ?? cast.decision?.());
      // A decision that comes as the run is winding down is recorded, and left for the next.
      const tooLate = answered && [...journal.state.plans.get("tasks").tasks.values()].some((task) => task.execution);
      if (command || decision || tooLate) live(decision);
      else outcome.exitCode = exitCode;
    };
    (command ? controller.answer(command) : controller.run({ ...REQUEST, wait })).then(ended, (error) => {
      if (!dead) outcome.error = error;
    });
  }

  function people() {
    cast.people?.();
    const decision = post && !asked && cast.decision?.();
    if (decision) {
      asked = decision;
      post(decision);
      stage.fileEvent();
    }
    time.after(500, people);
  }

  live();
  people();
  await time.runUntil(() => outcome.exitCode !== null || outcome.error, LIMIT_MS);
  if (outcome.error) throw outcome.error;
  const statuses = Object.fromEntries(JSON.parse(backlog.text).tasks.map(({ id, status = "pending" }) => [id, status]));
  return { ...outcome, ...repository, stage, cast, events: stored.events, terminals, peak, statuses };
}

function wrap(object, wrapper) {
  const wrapped = {};
  for (const name in object) wrapped[name] = wrapper(name, object[name]);
  return wrapped;
}

function memorySource(backlog, mortal) {
  let [content, text] = [null, null];
  return {
    path: "tasks.json",
    changed: () => text !== backlog.text,
    parse: (given) => new BacklogText(given, "tasks.json").backlog,
    read(options) {
      text = backlog.text;
      content = new BacklogText(text, "tasks.json", options);
      return content.backlog;
    },
    write: mortal("write", (outcomes) => {
      const sightings = content.apply(outcomes);
      text = content.text;
      backlog.text = text;
      return sightings;
    }),
  };
}
