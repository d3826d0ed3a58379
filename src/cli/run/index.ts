import { discoverBacklogs } from "../../backlog/discover.ts";
import { adoptPythonRun } from "../../compat/state-file.ts";
import { BOUND, BOUND_OVER, beforePutBack, boundFlags, RESUMED } from "../../config/layers/bound.ts";
import { ownFiles, SETTINGS_FILE } from "../../config/places.ts";
import { loadSettings } from "../../config/settings.ts";
import { planFor, renamedTo } from "../../controller/plan-choice.ts";
import { hasPassed, withoutPastDeadline } from "../../core/deadline.ts";
import { UserError } from "../../core/errors.ts";
import { shortHash } from "../../core/names.ts";
import { isInRun, planAt } from "../../core/queries.ts";
import { requirePlan } from "../../core/select.ts";
import type { PlanState, State } from "../../core/state.ts";
import { listed } from "../../core/text.ts";
import { requireRoot, rootOrHere } from "../../git/discover.ts";
import { openGit } from "../../git/repository.ts";
import { isLocked } from "../../journal/lock.ts";
import { isRunning, readState } from "../../journal/reader.ts";
import { agreeOn } from "../../onboarding/index.ts";
import { findBacklog, NO_BACKLOG, type Options } from "../../project/arguments.ts";
import { preflight } from "../../project/preflight.ts";
import { loadProject, type Project } from "../../project/project.ts";
import { send } from "../../runtime/client.ts";
import { isRepository } from "../../system/git-folder.ts";
import { note, onTerminal, say, warn } from "../../terminal/output.ts";
import { attach } from "../attach.ts";
import { settingFlags } from "../menu/flags.ts";
import { flagsOf, targetOf } from "../target.ts";
import { startDetached } from "./detached.ts";
import { sumUp } from "./endings.ts";
import { alreadyRunning, runInForeground } from "./foreground.ts";
import { inTurn } from "./in-turn.ts";
import { joinRun, READING_KEYS, refuseNewSettings } from "./join.ts";

interface RunOptions extends Options {
  all?: boolean;
  headless?: boolean;
  detach?: boolean;
  wait?: boolean;
  yes?: boolean;
  plan?: string;
}

export async function run(backlogs: string[], options: RunOptions): Promise<void> {
  if (options.all && backlogs.length > 0) {
    throw new UserError(`--all runs every backlog that is found. Leave it out, or leave out ${listed(backlogs)}.`);
  }
  const root = rootOrHere(process.cwd());
  const state = readState(root);
  const named = backlogs.length > 0 ? backlogs : [undefined];
  const project = await projectFor(root, flagsOf(root, backlogs, options), options);
  const paths = options.all ? discoverBacklogs(root) : named.map((name) => targetOf(project, name, state));
  if (paths.length === 0) throw new UserError(`--all has nothing to run: ${NO_BACKLOG}`);
  const unique = [...new Set(paths)];
  const plans = await Promise.all(unique.map((path) => planFor(openGit(root), root, state, path)));
  const bound = await boundBy(
    plans.flatMap((plan) => plan ?? []),
    root,
    project.flags,
    options,
  );
  const agreed = await agreeOn(bound, state, unique, options);
  if (agreed) await start(agreed.project, agreed.state, unique, options);
}

export async function resume(backlog: string | undefined, options: RunOptions): Promise<void> {
  const root = requireRoot(process.cwd());
  let state = readState(root);
  const path = backlog && findBacklog(root, backlog, state);
  const { state_file } = loadSettings(root, settingFlags(options)).settings;
  const mayAdopt = !options.plan && !isRunning(root, state);
  if (mayAdopt && (await adoptPythonRun(root, state, state_file, path))) state = readState(root);
  if (path && !planAt(state, path)) return run([backlog as string], options);
  const git = openGit(root);
  const here = path && (await planFor(git, root, state, path).catch(() => undefined));
  const plan = here || (path && planAt(state, path)) || requirePlan(state, options.plan);
  if (isRunning(root, state) && !options.headless && isInRun(state, plan.plan)) {
    refuseNewSettings(options);
    return say((await send(root, { type: "resume" }, plan.flags)).text);
  }
  const flags = { ...withoutPastDeadline(plan.flags, Date.now()), ...flagsOf(root, [], options), [RESUMED]: plan.plan };
  const moved = isRepository(root) ? await renamedTo(git, root, state, plan) : null;
  await start(await boundBy([plan], root, flags, options), state, [moved ?? plan.path], options);
}

/** The project with the limits and checks that these plans still have, and with all of its own noted for the next run. */
async function boundBy(plans: PlanState[], root: string, given: Options, options: RunOptions): Promise<Project> {
  const flags = { ...given, ...boundFlags(plans) };
  const { bound } = loadSettings(root, flags);
  const git = openGit(root);
  const committed = isRepository(root) ? shortHash((await git.committedText(SETTINGS_FILE)) ?? "", 12) : null;
  const lost = plans.some((plan) => plan.flags[BOUND_OVER] === committed) ? beforePutBack(flags[BOUND], bound) : [];
  const isPutBack = lost.length > 0 && (await git.gitVersion(SETTINGS_FILE))?.before === null;
  return projectFor(
    root,
    { ...flags, [BOUND]: [...bound, ...(isPutBack ? lost : [])], [BOUND_OVER]: committed },
    options,
  );
}

const projectFor = (root: string, flags: Options, { detach, headless }: RunOptions): Promise<Project> =>
  loadProject(root, flags, (settings) => !detach && (headless || settings.headless || !onTerminal()));

async function start(project: Project, state: State, paths: string[], options: RunOptions): Promise<void> {
  const { root, headless, inTmux } = project;
  if (isLocked(ownFiles(root).lock)) {
    if (headless || !isRunning(root, state)) throw alreadyRunning(state);
    const fresh = paths.filter((path) => !isInRun(state, planAt(state, path)?.plan));
    refuseNewSettings(options, fresh.length > 0 ? READING_KEYS : []);
    if (!(await joinRun(project, fresh))) return start(project, readState(root), paths, options);
    const said = fresh.length > 0 ? `${listed(fresh)} joins the run that is going.` : "That run is already going.";
    if (options.detach || !state.run?.session)
      return say(`${said} Watch it with: whilly ${state.run?.session ? "attach" : "panel"}`);
    return attach(undefined, {});
  }
  const { until } = project.settings;
  if (hasPassed(until, Date.now()))
    throw new UserError(`until is ${until}, which has passed. Give a later one, or a time alone: --until 07:30`);
  for (const path of paths) await preflight(project, path);
  for (const warning of project.warnings) note(warning);
  if (headless || (!inTmux && !options.detach)) return runHere(project, paths, !headless || Boolean(options.wait));

  const session = await startDetached(project, state, paths, { awaited: !options.detach });
  if (!session) return say("Started. Follow it with: whilly panel");
  if (options.detach) return say(`Started in the tmux session ${session.name}. Watch it with: whilly attach`);
  await attach(undefined, { backlogs: paths });
}

async function runHere(project: Project, paths: string[], wait: boolean): Promise<void> {
  const endings = await inTurn(project, paths, [], (turn) =>
    runInForeground(project, turn.path, wait && turn.last, turn),
  );
  if (paths.length > 1) sumUp(project.root, paths, endings, (text) => warn(`\n${text}`));
}
