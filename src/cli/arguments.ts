import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { discoverBacklogs } from "../backlog/discover.ts";
import { UserError } from "../core/errors.ts";
import { didYouMean } from "../core/nearest.ts";
import type { PlanState, State, TaskState } from "../core/state.ts";
import { listed } from "../core/text.ts";
import { choosePlan } from "../journal/reader.ts";
import { orMissing } from "../system/disk.ts";

export type Options = Record<string, unknown>;

export interface PlanOption {
  plan?: string;
}

const SETTING_OF_OPTION = {
  agent: "agent_backend",
  model: "model",
  maxParallel: "max_parallel",
  maxTaskRetries: "max_task_retries",
  agentMode: "agent_mode",
  permissions: "permissions",
  budgetUsd: "budget_usd",
  taskBudgetUsd: "task_budget_usd",
  timeout: "timeout",
  maxIterations: "max_iterations",
  setup: "setup",
  verifyCommand: "verify_commands",
  verifyTimeout: "verify_timeout",
  autoMerge: "auto_merge",
  worktreeDir: "worktree_dir",
  tmuxSocket: "tmux_socket",
  layout: "layout",
  verbose: "verbose",
  trace: "trace_http",
};

/** The options that are settings, under the settings' own names. */
export const settingFlags = (options: Options): Options =>
  Object.fromEntries(
    Object.entries(SETTING_OF_OPTION).flatMap(([option, key]) => (option in options ? [[key, options[option]]] : [])),
  );

/** The backlog's path from the root: the one named, else `tasks.json`, else the one in `.planning/` or the latest. */
export function findBacklog(root: string, named: string | undefined, state: State): string {
  const fromRoot = (path: string) => {
    const folder = dirname(resolve(path));
    return relative(root, join(orMissing(() => realpathSync(folder)) ?? folder, basename(path)));
  };
  if (named !== undefined) return fromRoot(named);
  const usual = ["tasks.json", join(root, "tasks.json")].find((path) => existsSync(path));
  if (usual) return fromRoot(usual);
  const planned = discoverBacklogs(root);
  const path = planned.length === 1 ? planned[0] : choosePlan(state, undefined)?.path;
  if (path) return path;
  throw new UserError(
    planned.length > 1
      ? `There are several backlogs here. Name one: ${planned.join(", ")}.`
      : "No backlog was named, and there is no tasks.json or .planning/*tasks*.json. Name one: whilly run FILE",
  );
}

export function requirePlan(state: State, name: string | undefined): PlanState {
  const plan = choosePlan(state, name);
  if (!plan) throw new UserError("Nothing has run in this repository yet. Start with: whilly run tasks.json");
  return plan;
}

export function requireTask(state: State, id: string, planName: string | undefined): TaskState {
  const plan = requirePlan(state, planName);
  const task = plan.tasks.get(id);
  if (task) return task;
  const hint = didYouMean(id, plan.order);
  throw new UserError(`There is no task "${id}" in ${plan.path}.${hint} Its tasks are: ${listed(plan.order)}.`);
}
