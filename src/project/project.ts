import { existsSync } from "node:fs";
import { join } from "node:path";
import { unguardedInWords } from "../agents/built-in.ts";
import { lookupIn } from "../agents/registry.ts";
import { loadLayout, type PaneLayout } from "../config/layout.ts";
import { type Places, placesOf } from "../config/places.ts";
import { policyOf } from "../config/policy.ts";
import { type Profile, profileFor } from "../config/profile/index.ts";
import { promptsIn } from "../config/prompts.ts";
import type { Settings } from "../config/schema.ts";
import { isSandboxed } from "../config/settings.ts";
import { loadPermitted } from "../controller/trust/index.ts";
import type { Program } from "../controller/trust/programs.ts";
import { orIfBadInput, UserError } from "../core/errors.ts";
import type { Policy, TaskSpec } from "../core/task.ts";
import { ISOLATIONS } from "../core/task.ts";
import { PERMISSIONS_OFF } from "../core/text.ts";
import { pipelineFileOf } from "../pipeline/files.ts";
import type { Pipeline } from "../pipeline/index.ts";
import type { AgentLookup } from "../ports/agent.ts";
import { findProgram } from "../system/exec.ts";
import { gitFolderOf } from "../system/git-folder.ts";
import { promisesGivenUp } from "../workspaces/isolation.ts";
import { Pipelines } from "./pipelines.ts";
import { builtIns, holdBackAgents, loadPlugin, type Registry } from "./registry.ts";

/** A repository with its settings read. */
export interface Project {
  root: string;
  flags: Record<string, unknown>;
  settings: Settings;
  warnings: string[];
  /** What the repository names and may not run, because it is not trusted. */
  leftOut: Program[];
  places: Places;
  layout: PaneLayout;
  registry: Registry;
  agents: AgentLookup;
  /** From the root, or `recipe:NAME`. */
  pipelineFile: string;
  /** Read when it is first asked for, so that a broken file keeps no command from a task under way. */
  pipeline(task?: TaskSpec): Pipeline;
  /** These two are read in the same way. */
  profile(): Profile;
  policy(): Policy;
  headless: boolean;
  /** Its tasks are placed on the fleet's machines. */
  hasFleet: boolean;
  /** Somebody has given `max_parallel`. */
  isParallelismSet: boolean;
  /** False if the settings say so, or there is no tmux. */
  inTmux: boolean;
}

/** `isHeadless` decides that from the settings, for a run. */
export async function loadProject(
  root: string,
  flags: Record<string, unknown>,
  isHeadless = (_: Settings) => false,
): Promise<Project> {
  const { settings, warnings, leftOut, given } = loadPermitted(root, flags);
  const places = placesOf(root, settings);
  const layout = loadLayout(settings.layout, root);
  const headless = isHeadless(settings);
  const inTmux = settings.use_tmux && findProgram("tmux", root) !== null;
  const givenUp = promisesGivenUp(root, settings.isolation);
  if (givenUp) warnings.push(givenUp);
  if (!inTmux) {
    const why = settings.use_tmux ? "tmux was not found" : "use_tmux is off";
    warnings.push(
      `${why}, so agents run under node-pty: there are no panes, they end with the controller, and whilly send steers them.`,
    );
  }
  const homebound = settings.fleet_url && whyNoFleet(root, settings);
  if (homebound && !settings.fleet_local)
    throw new UserError(`${homebound}, and fleet_local is off. Set fleet_local = true for this repository.`);
  if (homebound) warnings.push(`${homebound}, so they all run here.`);
  const unguarded = unguardedInWords(settings);
  if (unguarded) {
    warnings.push(`${PERMISSIONS_OFF} for ${unguarded}: agents run ANY command as you, without asking.`);
  }
  if (settings.trace_http) {
    warnings.push(
      `Tracing is on: the agents' requests are logged, and can hold secrets. Read ${settings.log_dir} before you share it.`,
    );
  }
  const registry = builtIns(settings, places, { unwatched: headless || !inTmux });
  holdBackAgents(registry, leftOut);
  for (const name of settings.plugins) await loadPlugin(registry, name);
  const agents = lookupIn(registry.agents);
  const pipelineFile = pipelineFileOf(root, settings.pipeline);
  const options = {
    root,
    steps: registry.steps,
    attempts: 1 + settings.max_task_retries,
    canFork: !ISOLATIONS[settings.isolation].inPlace,
    unfit: unfitSteps(settings),
    requireAgent: agents,
    byPull: settings.pr === "task",
    prompts: promptsIn(root, settings.prompts_dir).names,
    gate: settings.gate === "strict" || settings.gate === "model" ? settings.gate : undefined,
    splits: settings.decompose_every > 0,
  };
  const profile = lazily(() => profileFor(root, settings.profile));
  const pipelines = new Pipelines(pipelineFile, settings, options, profile);
  const publishes = () => pipelineFile !== "recipe:default" && orIfBadInput(() => pipelines.of().publishes, false);
  const policy = lazily(() => policyOf(publishes() ? { ...settings, pr: "task" } : settings, profile()));
  // The notifiers are made by now, and the shell guard still has to judge the line that a run would use.
  const notifyCommand = leftOut.find(({ key }) => key === "notify_command")?.value ?? settings.notify_command;
  return {
    root,
    flags,
    settings: { ...settings, notify_command: notifyCommand },
    warnings,
    leftOut,
    places,
    layout,
    registry,
    agents,
    pipelineFile,
    pipeline: (task) => pipelines.of(task),
    profile,
    policy,
    headless,
    hasFleet: Boolean(settings.fleet_url) && !homebound,
    isParallelismSet: given.some(({ key }) => key === "max_parallel"),
    inTmux,
  };
}

function unfitSteps(settings: Settings): Map<string, string> {
  const why = ISOLATIONS[settings.isolation].inPlace
    ? `needs a branch, which isolation = "${settings.isolation}" does not give a task`
    : isSandboxed(settings) && "cannot sign in to a remote from the sandbox. Use github.pr, or turn the sandbox off";
  return new Map(why ? [["git.push", why]] : []);
}

function whyNoFleet(root: string, { isolation }: Settings): string | null {
  if (isolation !== "worktree") return `With isolation = "${isolation}" no task can go to a worker`;
  const isEncrypted = existsSync(join(gitFolderOf(root), "git-crypt"));
  return isEncrypted ? "No task can go to a worker, which would lack git-crypt's key" : null;
}

function lazily<T>(load: () => T): () => T {
  let loaded: T | undefined;
  return () => {
    loaded ??= load();
    return loaded;
  };
}
