import type { Topic } from "./setting.ts";

export const LIMITS = {
  budget_usd: {
    kind: "number",
    default: 0,
    meaning: "The backlog's [budget](../guides/overnight.md#money); 0 is no limit",
    flag: ["--budget-usd <amount>", "stop the agents once this much is spent"],
  },
  task_budget_usd: {
    kind: "number",
    default: 0,
    meaning: "One task's budget; 0 is no limit",
    flag: ["--task-budget-usd <amount>", "fail a task once it has spent this much"],
  },
  prices: {
    kind: "prices",
    example: '[prices."my-model"]\ninput = 1.25\ncached_input = 0.125\noutput = 10',
    meaning: "Dollars for a million tokens, a table for each model",
  },
  timeout: {
    kind: "number",
    default: 0,
    meaning: "Seconds for the run; 0 is no limit",
    flag: ["--timeout <seconds>", "stop the run after this long"],
  },
  until: {
    kind: "time",
    example: '"07:30"',
    meaning: "When the run [stops](../guides/overnight.md#stopping-on-time): a local time, or a date and time",
    flag: ["--until <time>", "stop at this time, such as 07:30, and start nothing that would end later"],
  },
  keep_awake: {
    kind: "boolean",
    default: true,
    meaning: "Whether the machine is [kept awake](../guides/overnight.md#nobody-at-the-panes) while a run has work",
  },
  max_iterations: {
    kind: "count",
    default: 0,
    meaning: "Attempts that may begin in the run; 0 is no limit",
    flag: ["--max-iterations <n>", "attempts that may begin in this run"],
  },
  process_timeout_minutes: { kind: "number", default: 0, meaning: "Working time for one attempt; 0 is no limit" },
  stall_minutes: { kind: "number", default: 15, meaning: "Silence after which an agent counts as stalled; 0 is never" },
  resource_check_enabled: {
    kind: "boolean",
    default: true,
    meaning: "Whether the [resource guards](../guides/overnight.md#resource-guards) apply",
  },
  max_cpu_percent: { kind: "number", default: 80, meaning: "The resource guard on the processors" },
  max_memory_percent: { kind: "number", default: 75, meaning: "The resource guard on memory" },
  min_free_space_gb: { kind: "number", default: 5, meaning: "The resource guard on the worktrees' disk" },
} as const satisfies Topic;
