import assert from "node:assert/strict";
import { EXIT } from "../../src/core/errors.ts";
import { landedBranch } from "../../src/core/names.ts";
import { inReview, liveCommits, openReview, statusOf } from "../../src/core/queries.ts";
import { dayCast } from "./day-cast.ts";
import { checkedRun } from "./kills.ts";
import { recipe, settingsWith } from "./simulate.ts";
import { randomFrom } from "./time.ts";
import { PROTECTED } from "./witness.ts";

const pipeline = recipe("default", 6);

/** `day` has the `tasks`, any `others` by their backlog's path, and `play`. */
export const scenarioOf = (seed, given, day) => ({
  ...{ seed, pipeline, cast: dayCast, ...day },
  settings: settingsWith({ protected: [PROTECTED], ...given }),
});

/** What must hold after any day, whatever people did. */
export function expectDayKept(run) {
  const { stage, cast, events, commits, git, statuses } = run;
  cast.witness.expectNothingLost(run);
  assert.deepEqual(
    [...stage.state.workspaces.values()].filter(({ ahead }) => ahead).map(({ id }) => id),
    [],
  );

  for (const task of stage.tasks) {
    const { task: id, plan } = task;
    const made = commits
      .get(git.tip(landedBranch(plan)))
      .ancestors.filter((commit) =>
        new RegExp(`^Whilly-(Task|Reverts): ${id}$`, "m").test(commits.get(commit).message),
      );
    assert.deepEqual(
      task.commits.map(({ commit }) => commit).sort(),
      made.sort(),
      `the journal and git differ on ${id}`,
    );
    for (const commit of made) {
      const { message, tree, parents } = commits.get(commit);
      const isRevertOfNothing = message.includes("Whilly-Reverts") && tree === git.treeOf(parents[0]);
      assert(!isRevertOfNothing, `${id} was reverted twice`);
    }
    if (!task.spec.quick) assert.equal(statuses[id], statusOf(task), `the backlog and the journal differ on ${id}`);
    // A part that is merged into a base that has moved goes in as copies.
    const onMain = commits.get(git.tip("main")).ancestors.map((commit) => commits.get(commit).message);
    if (statusOf(task) === "merged")
      for (const { commit } of task.commits)
        assert(onMain.includes(commits.get(commit).message), `${id} is called merged, but main lacks ${commit}`);
  }

  // However often it was asked, what a person was told is done is in the journal once, and what was refused is not.
  for (const { command, answer } of cast.said) {
    assert.doesNotMatch(answer.text, /no record of|was not where|Cannot read|is not a function/);
    const message = command.message ?? command.note?.message;
    if (!message || answer.exitCode === EXIT.interrupted) continue;
    const taken = events.filter((it) => (it.decision?.message ?? it.spec?.quick ?? it.message) === message).length;
    assert.equal(taken, answer.exitCode === EXIT.ok ? 1 : 0, `${JSON.stringify(command)}: ${answer.text}`);
  }
}

const KINDS = ["good", "good", "mends", "conflicts", "conflicts", "builds", "protected"];
const CROWD_KINDS = [
  "good",
  "good",
  "good",
  "clashes",
  "clashes",
  "installs",
  "conflicts",
  "builds",
  "builds",
  "protected",
];
const hasLanded = (task) => liveCommits(task).length > 0;
const anyTask = () => true;

/** What a person may do, and to which tasks. */
const ACTS = [
  [inReview, (person, task) => person.decide(task, "approved")],
  [inReview, (person, task) => person.decide(task, "approved")],
  [inReview, (person, task) => person.decide(task, "approved")],
  [inReview, (person, task) => person.decide(task, "rejected", "Not so.")],
  [inReview, (person, task) => person.decide(task, "rejected")],
  [inReview, (person, task) => person.decide(task, "commented", "Why?")],
  [openReview, (person, task) => person.touchUp(task)],
  [({ spec }) => spec.quick, (person, task) => person.decide(task, "approved")],
  [hasLanded, (person, task) => person.revert(task)],
  [hasLanded, (person, task) => person.revert(task)],
  [hasLanded, (person, task) => person.revert(task, true)],
  [hasLanded, (person, task) => person.rerun(task, "Once more.")],
  [hasLanded, (person, task) => person.merge(task.plan, task.task)],
  [hasLanded, (person, task) => person.merge(task.plan, task.task)],
  [anyTask, (person, task) => person.merge(task.plan)],
  [anyTask, (person, task, { chance }) => person.rerun(task, chance(0.5) && "Another way.")],
  [({ execution }) => execution, (person, task) => person.cancel(task)],
  [anyTask, (person) => person.stop()],
  [anyTask, (person) => person.commit()],
  [anyTask, (person) => person.quickJob()],
  [anyTask, (person) => person.run("other.json")],
  [anyTask, (person) => person.run("tasks.json")],
];

const backlogOf = ({ below, chance, pick }, letter, length, kinds) =>
  Array.from({ length }, (_, index) => ({
    id: `${letter}${index}`,
    kind: pick(kinds),
    agent: pick(["living", "one-shot"]),
    review: chance(0.1),
    dependencies: index > 0 && chance(0.25) ? [`${letter}${below(index)}`] : [],
  }));

/** Two people do as they please, with `pauses` between, and then have everything finished and merged. */
function pottering(random, { acts, pauses }) {
  const { below, chance, pick } = random;
  async function potter(person, stage) {
    for (let left = acts(); left > 0; left--) {
      await stage.time.sleep(below(pick(pauses)));
      const open = ACTS.filter(([fits]) => stage.tasks.some(fits));
      if (open.length === 0) continue;
      const [fits, act] = pick(open);
      await act(person, pick(stage.tasks.filter(fits)), random);
    }
  }
  return async (person, stage) => {
    const [pat, sam] = [person("Pat"), person("Sam")];
    await pat.run("tasks.json");
    await Promise.all([potter(pat, stage), potter(sam, stage)]);
    await pat.finish();
    // Only now is there much that was landed in a batch, or that other work builds on.
    const landed = stage.tasks.filter(hasLanded);
    const [through, regretted] = [pick(landed), pick(landed)];
    if (through && chance(0.5)) await pat.merge(through.plan, through.task);
    if (regretted && chance(0.5)) await pat.revert(regretted);
    for (const plan of stage.state.plans.keys()) await pat.merge(plan);
  };
}

async function killedAgainAndAgain(scenario, { chance }, odds) {
  const run = await checkedRun(scenario, () => chance(odds));
  expectDayKept(run);
  return run;
}

/** Two small backlogs, and people who are busy with them. */
export function daySeed(seed) {
  const random = randomFrom(seed);
  const { below, chance, pick } = random;
  const settings = {
    ...{ review: chance(0.6), review_before: pick(["land", "merge"]), max_in_review: below(3) },
    ...{ max_parallel: 1 + below(3), max_agents: pick([0, 0, 2]), max_parallel_checks: below(3) },
    ...{ budget_usd: pick([0, 0, 0.75, 1.5]), auto_merge: pick(["no", "no", "yes"]), stack: chance(0.6) },
  };
  const day = {
    tasks: backlogOf(random, "T", 2 + below(2), KINDS),
    others: { "other.json": backlogOf(random, "U", 1 + below(2), KINDS) },
    play: pottering(random, { acts: () => 3 + below(5), pauses: [100, 700, 1500] }),
  };
  return killedAgainAndAgain(scenarioOf(seed, settings, day), random, pick([0.005, 0.01, 0.03]));
}

/** More tasks than slots in a slow repository, so that worktrees are prepared ahead and work lands in batches. */
export function crowdSeed(seed) {
  const random = randomFrom(seed);
  const { below, chance, pick } = random;
  const slots = 1 + below(4);
  const settings = {
    ...{ max_parallel: slots, max_parallel_checks: pick([0, 1, 1, 2]), setup: pick([[], ["npm ci"], ["build"]]) },
    ...{ review: chance(0.3), review_before: "merge", max_in_review: below(2) },
    ...{ budget_usd: pick([0, 0, 0, 1.25]), stack: chance(0.6) },
  };
  const day = {
    tasks: backlogOf(random, "T", Math.max(2, slots) + 1 + below(2), CROWD_KINDS),
    others: { "other.json": backlogOf(random, "U", 1, CROWD_KINDS) },
    pace: {
      ...{ checkoutMs: pick([0, 450]), setupMs: pick([5, 1100, 1100]) },
      ...{ agentMs: pick([5, 3000]), checkMs: pick([300, 300, 3500]) },
    },
    play: pottering(random, { acts: () => below(4), pauses: [1500, 4000, 9000] }),
  };
  return killedAgainAndAgain(scenarioOf(seed, settings, day), random, pick([0.002, 0.005, 0.015]));
}
