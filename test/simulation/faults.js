/** The fault, the failure that it must cause, the seed to try first, and a file with the text to replace in it. */
export const FAULTS = [
  [
    "twice: a restart launches living commands again",
    /ran twice|did turn .* twice/,
    7,
    ["workspaces/workspaces.ts", 'placeOf(owner) !== "worktree"', "true"],
  ],
  [
    "twice: a step's end is recorded again",
    /done twice/,
    0,
    [
      "controller/run-step.ts",
      'job.record({ type: "step_ended"',
      'for (const _ of [1, 2]) job.record({ type: "step_ended"',
    ],
  ],
  [
    "lost: every worktree is taken for a spare",
    /is lost/,
    0,
    ["workspaces/worktrees.ts", "state.task === null || state.ahead", "true"],
  ],
  [
    "lost: a commit is not made on top of those ahead",
    /is lost|the journal and git differ/,
    11,
    ["landing/speculation.ts", "this.entry, onto);", "this.entry, assertDefined(this.#plan.tip));"],
  ],
  [
    "unverified: red work lands",
    /landed moved to a tree that no check has passed/,
    1,
    ["landing/speculation.ts", "if (failure) return { failure, warnings: [] };", ""],
  ],
  [
    "stacked: a task lands ahead of its prerequisite",
    /it landed before/,
    9,
    ["core/queue.ts", "!hasLanded(plan.tasks.get(id))", "hasLanded(undefined) && id"],
  ],
  [
    "stacked: a task waits for ever for a prerequisite that has failed",
    /the run never ended/,
    9,
    ["controller/advance.ts", " || putBackIfStranded(context, plan, task)", ""],
  ],
  [
    "limits: a repair takes no slot",
    /at work/,
    9,
    ["controller/slots.ts", "atWork.length < maxParallelOf(context)", "true"],
  ],
  [
    "unverified: a revert lands though its checks fail",
    /landed moved to a tree that no check has passed/,
    94,
    ["landing/revert.ts", "if (failure) return", "if (false) return"],
  ],
  [
    "unverified: part of a batch is merged on the whole one's checks",
    /main moved to a tree that no check has passed/,
    4,
    ["landing/queue.ts", "commands.every((command) => proven.includes(command))", "true"],
  ],
  [
    "unverified: unapproved work lands",
    /without an approval/,
    0,
    ["landing/entries.ts", "approval ? null : reviewReason(services, entry)", "null"],
  ],
  [
    "ahead: a set-up outlives its manifest",
    /not set up for/,
    18,
    ["workspaces/worktrees.ts", "voidsSetup(settings, changed)", "false"],
  ],
  [
    "limits: one agent too many works",
    /at work|worked at once/,
    9,
    [
      "controller/slots.ts",
      "journal.state.run?.terms?.maxParallel ?? settings.max_parallel",
      "settings.max_parallel + 1",
    ],
  ],
  [
    "limits: tasks start while reviews pile up",
    /waited for review/,
    2,
    ["controller/holds.ts", "waiting >= max", "false"],
  ],
  [
    "limits: the budget is never spent",
    /with the budget spent/,
    4,
    ["controller/limiter.ts", "return budget_usd === 0 ? null", "return true ? null"],
  ],
  [
    "ends: no sweep catches a dropped file event",
    /the run never ended/,
    3,
    ["controller/controller.ts", "wakeup.wait(SWEEP_MS)", "wakeup.wait(1e9)"],
  ],
];
