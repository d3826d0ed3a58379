import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { secretStoreFor } from "../config/secrets.ts";
import { UserError } from "../core/errors.ts";
import { usefulEnd } from "../core/excerpt.ts";
import type { State } from "../core/state.ts";

import { sessionFor } from "../hosts/find-session.ts";
import { launchInBackground } from "../hosts/launcher.ts";
import type { Session } from "../hosts/session.ts";
import { TmuxHost } from "../hosts/tmux-host.ts";
import { Journal } from "../journal/journal.ts";
import type { Project } from "../project/project.ts";
import { disk } from "../system/disk.ts";
import { whillyArgv } from "../system/package.ts";
import type { SessionRequest } from "./detached-controller.ts";
import { makeFolders } from "./runtime.ts";

const POLL_MS = 25;

/** Starts the controller, in a window of the session if there is one, and returns once it has taken up a backlog. */
export async function startDetached(
  project: Project,
  state: State,
  paths: string[],
  { awaited }: { awaited: boolean },
): Promise<Session | null> {
  const { root, flags, settings, places, inTmux } = project;
  const journal = Journal.open(makeFolders(project).journal);
  const session = inTmux ? await sessionFor(root, state, settings.tmux_socket) : null;
  const id = `controller-${randomUUID().slice(0, 8)}`;
  const log = join(places.logs, `${id}.log`);
  const request: SessionRequest = {
    paths,
    sinceSeq: state.seq,
    flags,
    socket: (await session?.open())?.socket,
    awaited,
  };
  const argv = whillyArgv("controller", JSON.stringify(request));
  const launch = {
    id,
    role: "controller" as const,
    name: "controller",
    label: "controller",
    argv,
    cwd: root,
    env: {},
    log,
    maxLogMb: settings.max_log_mb,
  };
  const secrets = secretStoreFor(root, settings);
  const host = session && new TmuxHost(session, secrets);
  const hasEnded = host
    ? await host.launch(launch).then(() => () => host.endOf(id) !== null)
    : launchInBackground(places.run, launch, secrets);

  try {
    for (let ended = false; !ended; await sleep(POLL_MS)) {
      ended = hasEnded();
      if (journal.catchUp().some(({ type }) => type === "run_started")) return session;
    }
  } finally {
    journal.close();
  }
  await host?.close(id);
  await session?.closeIfUnused();
  throw new UserError(`The controller did not start. It said:\n${usefulEnd(disk.read(log) ?? "") || "nothing"}`);
}
