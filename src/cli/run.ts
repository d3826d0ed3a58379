import { existsSync } from "node:fs";
import { ownFiles } from "../config/places.ts";
import { send } from "../controller/client.ts";
import { loadProject, preflight } from "../controller/project.ts";
import { UserError } from "../core/errors.ts";
import type { State } from "../core/state.ts";
import { requireRoot } from "../git/discover.ts";
import { isLocked } from "../journal/lock.ts";
import { choosePlan, isRunning, readState } from "../journal/reader.ts";
import { findBacklog, type Options, requirePlan, settingFlags } from "./arguments.ts";
import { attach } from "./attach.ts";
import { startDetached } from "./detached.ts";
import { alreadyRunning, runInForeground } from "./foreground.ts";
import { onTerminal, say, warn } from "./output.ts";

interface RunOptions extends Options {
  headless?: boolean;
  detach?: boolean;
  wait?: boolean;
  plan?: string;
}

export async function run([backlog]: string[], options: RunOptions): Promise<void> {
  if (backlog && process.argv[2] !== "run" && /^[\w-]+$/.test(backlog) && !existsSync(backlog)) {
    throw new UserError(`"${backlog}" is neither a command nor a file. See whilly --help.`);
  }
  const root = requireRoot(process.cwd());
  const state = readState(root);
  await start(root, state, findBacklog(root, backlog, state), settingFlags(options), options);
}

export async function resume(options: RunOptions): Promise<void> {
  const root = requireRoot(process.cwd());
  const state = readState(root);
  const plan = requirePlan(state, options.plan);
  if (isRunning(root, state) && !options.headless && plan === choosePlan(state, undefined)) {
    refuseNewSettings(options);
    return say((await send(root, { type: "resume" }, plan.flags)).text);
  }
  await start(root, state, plan.path, { ...plan.flags, ...settingFlags(options) }, options);
}

async function start(root: string, state: State, path: string, flags: Options, options: RunOptions): Promise<void> {
  const project = loadProject(
    root,
    flags,
    (settings) => !options.detach && (options.headless || settings.headless || !onTerminal()),
  );
  const { headless, inTmux } = project;
  if (isLocked(ownFiles(root).lock)) {
    if (headless || !isRunning(root, state) || choosePlan(state, undefined)?.path !== path) throw alreadyRunning(state);
    refuseNewSettings(options);
    return options.detach ? say("That run is already going. Watch it with: whilly attach") : attach(undefined, {});
  }
  await preflight(project, path);
  for (const warning of project.warnings) warn(`Note: ${warning}`);
  if (headless || (!inTmux && !options.detach))
    return runInForeground(project, path, !headless || Boolean(options.wait));

  const session = await startDetached(project, state, path, { awaited: !options.detach });
  if (!session) return say("Started. Follow it with: whilly panel");
  if (options.detach) return say(`Started in the tmux session ${session.name}. Watch it with: whilly attach`);
  await attach(undefined, {});
}

function refuseNewSettings(options: RunOptions): void {
  if (Object.keys(settingFlags(options)).length === 0) return;
  throw new UserError("That run is already going, and keeps its settings. Use whilly attach, or whilly stop first.");
}
