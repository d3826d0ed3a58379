import { discoverBacklogs } from "../backlog/discover.ts";
import { pythonRunIn } from "../compat/state-file.ts";
import { PLAN_KEYS, READING_KEYS } from "../config/keys/index.ts";
import { BOUND, BOUND_OVER, beforePutBack, boundFlags, RESUMED } from "../config/layers/bound.ts";
import { ownFiles, SETTINGS_FILE } from "../config/places.ts";
import { loadSettings } from "../config/settings.ts";
import { planFor, renamedTo } from "../controller/plan-choice.ts";
import { allowRunning } from "../controller/trust/index.ts";
import { hasPassed, withoutPastDeadline } from "../core/deadline.ts";
import { UserError } from "../core/errors.ts";
import { shortHash } from "../core/names.ts";
import { isInRun, planAt } from "../core/queries.ts";
import { requirePlan } from "../core/select.ts";
import type { PlanState, State } from "../core/state.ts";
import { listed } from "../core/text.ts";
import { rootOrHere } from "../git/discover.ts";
import { openGit } from "../git/repository.ts";
import { isLocked } from "../journal/lock.ts";
import { isRunning, readState } from "../journal/reader.ts";
import { agreeOn } from "../onboarding/index.ts";
import type { Options } from "../project/arguments.ts";
import { findBacklog, NO_BACKLOG } from "../project/arguments.ts";
import { preflight } from "../project/preflight.ts";
import type { Project } from "../project/project.ts";
import { loadProject } from "../project/project.ts";
import { flagsOf, targetOf } from "../project/target.ts";
import { startDetached } from "../runtime/detached.ts";
import { alreadyRunning, runHere } from "../runtime/foreground.ts";
import { isRepository } from "../system/git-folder.ts";
import { onTerminal } from "../terminal/output.ts";
import type { Client, Reply, Target, WithFlags } from "./client.ts";
import { open, tellNote } from "./client.ts";
import { post } from "./command.ts";
import { joinRun, refuseNewSettings } from "./join.ts";

export interface RunOptions extends WithFlags, Target {
  all?: boolean;
  headless?: boolean;
  detach?: boolean;
  wait?: boolean;
  yes?: boolean;
}

/** With `watch`, the run goes on in tmux, and the person has come to see these backlogs of it. */
export type Started = Reply & { watch?: string[] };

export async function run(client: Client, backlogs: string[], options: RunOptions): Promise<Started> {
  if (options.all && backlogs.length > 0) {
    throw new UserError(`--all runs every backlog that is found. Leave it out, or leave out ${listed(backlogs)}.`);
  }
  const root = rootOrHere(client.folder);
  const state = readState(root);
  const named = backlogs.length > 0 ? backlogs : [undefined];
  const project = await projectFor(root, flagsOf(root, backlogs, options), options);
  const paths = [
    ...new Set(options.all ? discoverBacklogs(root) : named.map((name) => targetOf(project, name, state))),
  ];
  if (paths.length === 0) throw new UserError(`--all has nothing to run: ${NO_BACKLOG}`);
  const plans = await Promise.all(paths.map((path) => planFor(openGit(root), root, state, path)));
  const known = plans.filter((plan) => plan !== undefined);
  const agreed = await agreeOn(await boundBy(known, root, project.flags, options), state, paths, options);
  return agreed ? start(client, agreed.project, agreed.state, paths, options) : { text: "" };
}

export async function resume(client: Client, backlog: string | undefined, options: RunOptions): Promise<Started> {
  allowRunning();
  let { root, state } = open(client);
  const path = backlog && findBacklog(root, backlog, state);
  const { state_file } = loadSettings(root, options.flags).settings;
  const left = !options.plan && !isRunning(root, state) && pythonRunIn(root, state, state_file, path);
  if (left) {
    client.tell((await post({ ...client, root }, { type: "adopt", ...left }, {})).text);
    state = readState(root);
  }
  if (backlog && path && !planAt(state, path)) return run(client, [backlog], options);
  const git = openGit(root);
  const here = path && (await planFor(git, root, state, path).catch(() => undefined));
  const plan = here || (path && planAt(state, path)) || requirePlan(state, options.plan);
  if (isRunning(root, state) && !options.headless && isInRun(state, plan.plan)) {
    refuseNewSettings(options);
    return post({ ...client, root }, { type: "resume" }, plan.flags);
  }
  const flags = { ...withoutPastDeadline(plan.flags, Date.now()), ...flagsOf(root, [], options), [RESUMED]: plan.plan };
  const moved = isRepository(root) ? await renamedTo(git, root, state, plan) : null;
  return start(client, await boundBy([plan], root, flags, options), state, [moved ?? plan.path], options);
}

/** The project with the limits and checks that these plans still have, and with all of its own noted for the next run. */
async function boundBy(plans: PlanState[], root: string, given: Options, options: RunOptions): Promise<Project> {
  const flags = { ...given, ...boundFlags(plans) };
  const { bound } = loadSettings(root, flags);
  const git = openGit(root);
  const committed = isRepository(root) ? shortHash((await git.committedText(SETTINGS_FILE)) ?? "", 12) : null;
  const lost = plans.some((plan) => plan.flags[BOUND_OVER] === committed) ? beforePutBack(flags[BOUND], bound) : [];
  const isPutBack = lost.length > 0 && (await git.gitVersion(SETTINGS_FILE))?.before === null;
  const noted = { [BOUND]: [...bound, ...(isPutBack ? lost : [])], [BOUND_OVER]: committed };
  return projectFor(root, { ...flags, ...noted }, options);
}

const projectFor = (root: string, flags: Options, { detach, headless }: RunOptions): Promise<Project> =>
  loadProject(root, flags, (settings) => !detach && (headless || settings.headless || !onTerminal()));

async function start(
  client: Client,
  project: Project,
  state: State,
  paths: string[],
  options: RunOptions,
): Promise<Started> {
  const { root, headless, inTmux } = project;
  if (isLocked(ownFiles(root).lock)) {
    if (headless || !isRunning(root, state)) throw alreadyRunning(state);
    const fresh = paths.filter((path) => !isInRun(state, planAt(state, path)?.plan));
    refuseNewSettings(options, fresh.length > 0 ? [...READING_KEYS, ...PLAN_KEYS] : []);
    if (!(await joinRun(client, project, fresh))) return start(client, project, readState(root), paths, options);
    const session = state.run?.session?.name ?? null;
    if (session && !options.detach) return { text: "", watch: [] };
    const said = fresh.length > 0 ? `${listed(fresh)} joins the run that is going.` : "That run is already going.";
    const text = `${said} Watch it with: whilly ${session ? "attach" : "panel"}`;
    return { text, data: { backlogs: paths, joined: true, session } };
  }
  const { until } = project.settings;
  if (hasPassed(until, Date.now()))
    throw new UserError(`until is ${until}, which has passed. Give a later one, or a time alone: --until 07:30`);
  for (const path of paths) await preflight(project, path);
  for (const warning of project.warnings) tellNote(client, warning);
  if (headless || (!inTmux && !options.detach)) {
    await runHere(project, paths, !headless || Boolean(options.wait));
    return { text: "" };
  }
  const session = (await startDetached(project, state, paths, { awaited: !options.detach }))?.name ?? null;
  if (session && !options.detach) return { text: "", watch: paths };
  const text = session
    ? `Started in the tmux session ${session}. Watch it with: whilly attach`
    : "Started. Follow it with: whilly panel";
  return { text, data: { backlogs: paths, joined: false, session } };
}
