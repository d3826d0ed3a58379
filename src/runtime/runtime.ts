import { randomUUID } from "node:crypto";
import { mkdirSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { isInside, mailboxesIn, ownFiles } from "../config/places.ts";
import { promptsIn } from "../config/prompts.ts";
import type { SecretStore } from "../config/secret-store.ts";
import { knownSecrets, secretStoreFor, withheldFromChecks } from "../config/secrets.ts";
import { isSandboxed } from "../config/settings.ts";
import { clockFor } from "../controller/clock.ts";
import { Controller } from "../controller/controller.ts";
import { REPOSITORY, scoped } from "../core/events.ts";
import { message, notice } from "../core/messages/index.ts";
import { taskOf, workerOf } from "../core/queries.ts";
import type { WorkspaceState } from "../core/state.ts";
import { ownFolders } from "../git/folder-files.ts";
import { makePrivateRepository, openFolder } from "../git/private.ts";
import { sessionFor } from "../hosts/find-session.ts";
import type { Session } from "../hosts/session.ts";
import { TmuxHost } from "../hosts/tmux-host.ts";
import { Journal } from "../journal/journal.ts";
import { requireLocalDisk } from "../journal/local-disk.ts";
import { takeLock } from "../journal/lock.ts";
import { Archive } from "../logs/archive.ts";
import { recordKeepers } from "../logs/index.ts";
import { notifications } from "../notify/index.ts";
import { slack } from "../notify/slack/index.ts";
import type { Source } from "../ports/source.ts";
import type { Awake, Clock, World } from "../ports/world.ts";
import { planSettingsIn } from "../project/plan-settings.ts";
import type { Project } from "../project/project.ts";
import { openSource } from "../project/sources.ts";
import { confining, sandboxFor } from "../sandbox/sandbox.ts";
import { disk, makeIgnoredFolder, makePrivate, touch } from "../system/disk.ts";
import { inhibitor } from "../system/inhibitor.ts";
import { INTERRUPTS } from "../system/interrupts.ts";
import { loadMeter } from "../system/load.ts";
import { freePort } from "../system/ports.ts";
import { waitForTagged } from "../system/processes.ts";
import { watchPaths } from "../system/watch.ts";
import { githubHub } from "../trackers/github/hub.ts";
import { trackersOf } from "../trackers/index.ts";
import { mirror } from "../trackers/mirror.ts";
import { gitOn, lastIsolationMode, nextIsolationMode } from "../workspaces/isolation.ts";
import { ownTree } from "../workspaces/own-tree/index.ts";
import { Projector } from "./projector.ts";

/** How long to wait for git and tmux commands that a killed controller left running. */
const ORPHAN_TIMEOUT_MS = 30_000;
const TOUCH_MS = 50;
const AWAY_MS = 1000;

export interface Runtime {
  controller: Controller;
  journal: Journal;
  /** Null without tmux. */
  session: Session | null;
  /** Resolves once the logs, the report and the notifications have caught up with the journal. */
  drain(): Promise<unknown>;
}

export interface HoldOptions {
  /** More paths whose changes should wake the controller. */
  watch?: string[];
  /** Set when this process lives in a pane of the session: that server's socket. */
  insideSocket?: string;
  /** Someone is on their way to the session, so ending it is left to the panel. */
  keepSession?: boolean;
  /** No run is to start, so the last run's isolation holds, whatever the settings now say. */
  oneCommand?: boolean;
}

/** Makes this process the repository's controller for the length of `body`. Returns null if another one is. */
export async function holdingLock<T>(
  project: Project,
  options: HoldOptions,
  body: (held: Runtime) => Promise<T>,
): Promise<T | null> {
  const files = makeFolders(project);
  const release = takeLock(files.lock);
  if (!release) return null;
  const cleanUps: (() => unknown)[] = [release];
  try {
    const journal = Journal.open(files.journal);
    cleanUps.push(() => journal.close());
    if (journal.state.holder) await waitForTagged(`WHILLY_HOLDER=${journal.state.holder}`, ORPHAN_TIMEOUT_MS);
    const awake = inhibitor();
    cleanUps.push(awake.release);
    const secrets = secretStoreFor(project.root, project.settings, foldersWithSecrets(journal));
    journal.redact = secrets.redact;
    const clock = clockFor(journal.state, files.own);
    journal.steadyMs = clock.nowMs;
    journal.listen(({ type }) => type === "workspace_planned" && makeWorktreeFolder(project.places.worktrees));
    const { leaveFleet, ...held } = await wire(project, journal, { awake, secrets, clock }, options);
    cleanUps.push(leaveFleet);
    const mailboxes = isSandboxed(project.settings) ? [mailboxesIn(project.places)] : [];
    for (const folder of mailboxes) mkdirSync(folder, { recursive: true, mode: 0o700 });
    cleanUps.push(
      watchPaths([files.run, ...mailboxes, project.places.handoff, ...(options.watch ?? [])], held.controller.wake),
    );
    const stop = () => held.controller.stop();
    for (const name of INTERRUPTS) process.on(name, stop);
    // The one for SIGHUP stays: closing the session hangs up on a controller that lives in it.
    cleanUps.push(() => process.off("SIGINT", stop).off("SIGTERM", stop));
    cleanUps.push(stopIfRemoved(files.lock, held.controller));
    cleanUps.push(touchOnGrowth(journal, files.changed));
    const projectors = startProjections(project, journal, secrets);
    const drain = () => held.drain().then(() => Promise.all(projectors.map((projector) => projector.drain())));
    const result = await body({ ...held, drain }).finally(drain);
    journal.snapshotIfDue({ atRest: true });
    if (!options.keepSession) await held.session?.closeIfUnused();
    return result;
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}

/** No agent writes in the workspace of a task on a worker. There may be hundreds, so they are looked at less often. */
function foldersWithSecrets({ state }: Journal): () => string[] {
  const isAway = (workspace: WorkspaceState) => {
    const task = taskOf(state, workspace);
    return task !== undefined && workerOf(task) !== null;
  };
  const pathsOf = (keeps: (workspace: WorkspaceState) => boolean) =>
    [...state.workspaces.values()].filter(keeps).map(({ path }) => path);
  let dueAtMs = 0;
  let here = { seq: -1, paths: [""] };
  return () => {
    if (here.seq !== state.seq) here = { seq: state.seq, paths: pathsOf((each) => !isAway(each)) };
    if (performance.now() < dueAtMs) return here.paths;
    dueAtMs = performance.now() + AWAY_MS;
    return pathsOf(() => true);
  };
}

export function makeFolders({ root, places }: Project) {
  requireLocalDisk(root);
  const files = ownFiles(root);
  makeIgnoredFolder(files.own, ["workflow.json"]);
  mkdirSync(files.run, { recursive: true, mode: 0o700 });
  for (const folder of [places.logs, places.handoff]) {
    if (isInside(files.own, folder)) mkdirSync(folder, { recursive: true });
    else makeIgnoredFolder(folder);
  }
  makePrivate(places.worktrees);
  return files;
}

/** Left to git or a copy, the folder would be made open to all. */
function makeWorktreeFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch {
    // The worktree that is to go there meets the same fault, and its task reports it.
  }
  makePrivate(folder);
}

async function wire(
  project: Project,
  journal: Journal,
  { awake, secrets, clock }: { awake: Awake; secrets: SecretStore; clock: Clock },
  { insideSocket, oneCommand }: HoldOptions,
): Promise<Runtime & { leaveFleet(): unknown }> {
  const { root, settings: wanted, places, agents, inTmux, registry } = project;
  const newId = () => randomUUID().slice(0, 8);
  const holder = newId();
  const marked = { WHILLY_HOLDER: holder };
  const isolationMode =
    oneCommand && journal.state.run
      ? lastIsolationMode(journal.state)
      : nextIsolationMode(root, wanted.isolation, journal.state);
  const settings = { ...wanted, isolation: isolationMode.isolation };
  if (isolationMode.isPrivate) await makePrivateRepository(root, ownFolders(places), marked);
  const session = inTmux ? await sessionFor(root, journal.state, insideSocket ?? settings.tmux_socket, marked) : null;
  const sandbox = sandboxFor(places, settings);
  const git = confining(gitOn(root, isolationMode, marked), sandbox);
  const here: World = {
    git,
    sandbox,
    folder: isolationMode.isPrivate ? openFolder(root, marked) : undefined,
    hub: githubHub(root, settings, marked),
    host: session
      ? new TmuxHost(session, secrets, { insideSession: insideSocket !== undefined })
      : new (await import("../hosts/pty-host.ts")).PtyHost(root, secrets),
    disk,
    clock,
    newId,
    freePort,
    cores: availableParallelism(),
    load: loadMeter(places.worktrees),
    redact: secrets.redact,
    withheld: () => withheldFromChecks(settings, { ...process.env, ...knownSecrets(settings, root) }),
    awake,
    ownTree: ownTree(root, git, places.worktrees),
  };
  let controller: Controller | undefined;
  const home = { journal, places, settings, secrets, wake: () => controller?.wake() };
  const { world = here, leave = () => {} } = project.hasFleet
    ? (await import("../fleet/home/index.ts")).joinFleet(here, home, {
        agents,
        setsParallelism: !project.isParallelismSet,
      })
    : {};
  const complain = (text: string) => journal.append(scoped(REPOSITORY, notice("error", { text })));
  const sources: Source[] = [];
  const open = (path: string) => sources[sources.push(openSource(registry, path, complain)) - 1] as Source;
  const setup = {
    journal,
    world,
    settings,
    places,
    agents,
    steps: registry.steps,
    ...planSettingsIn(project, settings),
    template: promptsIn(root, settings.prompts_dir).read,
    openSource: open,
  };
  controller = new Controller(setup, holder);
  return {
    controller,
    leaveFleet: leave,
    journal,
    session,
    drain: () => Promise.all(sources.map((source) => source.drain?.())),
  };
}

function startProjections(
  { root, settings, places, registry }: Project,
  journal: Journal,
  secrets: SecretStore,
): Projector[] {
  const { redact } = secrets;
  const complain = (text: string) => {
    try {
      journal.append(scoped(REPOSITORY, notice("error", { text })));
    } catch {
      // The disk that failed the projection may hold the journal too. The controller meets that by itself.
    }
  };
  const archive = new Archive(settings, places, secrets, journal);
  const { cursors } = ownFiles(root);
  const projections = [
    ...recordKeepers(archive),
    ...notifications(registry.notifiers, root, settings.public_base_url),
    slack(root, settings, { redact, complain }),
    ...trackersOf(root, settings).map((tracker) => mirror(tracker, { root, seq: journal.state.seq, redact, complain })),
  ];
  return projections.map((projection) => new Projector(projection, journal, cursors, complain));
}

/** With `.whilly` deleted, as `git clean -x` does, nobody could see or stop this controller, or be kept out by it. */
function stopIfRemoved(lock: string, controller: Controller): () => void {
  const identity = () => statSync(lock, { throwIfNoEntry: false })?.ino;
  const ours = identity();
  const reason = message("own_folder_deleted");
  const timer = setInterval(() => identity() === ours || controller.stop(reason), 1000);
  return () => clearInterval(timer);
}

/** Readers watch this file. SQLite's own files change before a commit can be seen, which would wake them too soon. */
function touchOnGrowth(journal: Journal, path: string): () => void {
  let timer: NodeJS.Timeout | undefined;
  const now = () => {
    clearTimeout(timer);
    timer = undefined;
    touch(path);
  };
  journal.listen(() => {
    timer ??= setTimeout(now, TOUCH_MS);
  });
  return now;
}
