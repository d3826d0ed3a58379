import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { adaptersIn } from "../../agents/adapters.ts";
import { findAgent } from "../../agents/built-in.ts";
import { variableOf } from "../../config/keys/index.ts";
import { keysFolder, stateFolder } from "../../config/places.ts";
import type { Settings } from "../../config/schema.ts";
import { loadSettings } from "../../config/settings.ts";
import { attempt, UserError } from "../../core/errors.ts";
import { THIS_MACHINE } from "../../core/names.ts";
import { count, oneLine, shorten } from "../../core/text.ts";
import { checkGit, gitVersionText } from "../../git/probe.ts";
import { checkTmux, tmuxVersionText } from "../../hosts/tmux.ts";
import { takeLock } from "../../journal/lock.ts";
import { disk, writePrivate } from "../../system/disk.ts";
import { findProgram } from "../../system/exec.ts";
import { readJson } from "../../system/json.ts";
import { loadMeter } from "../../system/load.ts";
import { optionsFor, optionsFromSettings } from "../connection.ts";
import { NatsLine } from "../nats-line.ts";
import { invitationSchema } from "../own-server.ts";
import type { Hello } from "../protocol.ts";
import { askSubject, helloSchema, nameSchema } from "../protocol.ts";
import { Worker } from "./worker.ts";

/** An agent that is installed meanwhile is found within this long. */
const VERSIONS_MS = 60_000;

export interface WorkerOptions {
  connect?: string;
  name?: string;
  slots: number;
  tags: string[];
  /** The file from `whilly fleet invite`. */
  invite?: string;
}

/** Works for the fleet until `stopped` resolves, or the server refuses it. */
export async function runWorker(
  options: WorkerOptions,
  tell: (text: string) => void,
  stopped: Promise<unknown>,
): Promise<void> {
  const given = options.invite ? invitationIn(options.invite) : undefined;
  const name = options.name ?? given?.name ?? hostname().replace(/\..*/, "");
  if (!nameSchema.safeParse(name).success || name === THIS_MACHINE)
    throw new UserError(
      `A worker cannot be called "${name}". Give --name a word of up to 40 letters, digits, - and _, other than ${THIS_MACHINE}.`,
    );
  if (given && given.name !== name) throw new UserError(`${options.invite} invites ${given.name}, and not ${name}.`);
  const folder = join(stateFolder(), "workers", name);
  disk.makeFolder(folder);
  const settings = loadSettings(folder, {}).settings;
  const kept = join(keysFolder(), "workers", `${name}.json`);
  const invitation = given ?? readJson(kept, invitationSchema);
  const url = options.connect ?? invitation?.url ?? settings.fleet_url;
  if (!url)
    throw new UserError(
      "Say where the fleet's server is: whilly worker --connect URL. whilly fleet invite NAME prints the whole command.",
    );
  const connection =
    invitation && (given || url.startsWith("tls:")) && !settings.fleet_credentials
      ? optionsFor(url, invitation)
      : await optionsFromSettings(url, settings, folder);
  // No agent is to have them.
  delete process.env[variableOf("fleet_credentials")];

  await Promise.all([checkGit(folder), checkTmux()]);
  const unlock = takeLock(join(folder, "lock.db"));
  if (!unlock) throw new UserError(`A worker called ${name} is running on this machine already.`);
  if (given) writePrivate(kept, JSON.stringify(given));
  let versions = await versionsHere(settings, folder);
  const timer = setInterval(async () => {
    versions = await versionsHere(settings, folder, versions);
  }, VERSIONS_MS);
  const line = new NatsLine(connection);
  const worker = new Worker({
    ...options,
    name,
    folder,
    line,
    settings,
    tell,
    versions: () => versions,
    load: loadMeter(folder),
  });
  let isStopped = false;
  void stopped.then(() => {
    isStopped = true;
  });
  try {
    let [said, hasStarted]: [string | null | undefined, boolean] = [line.fault, false];
    for (; !isStopped; await sleep(20)) {
      if (line.isRefused)
        throw new UserError(
          `${url} refuses the credentials of ${name}. It may have been revoked. At home: whilly fleet invite ${name}`,
        );
      if (line.fault === null && !hasStarted) {
        const other = helloSchema.safeParse(await line.ask(askSubject(name), { type: "hello" })).data;
        if (other && other.instance !== worker.instance)
          throw new UserError(`Another machine is working as ${name}. Give this one its own --name.`);
        hasStarted = true;
        worker.start();
      }
      if (line.fault !== said)
        tell(
          line.fault === null
            ? `${name} is connected, with ${count(options.slots, "slot")}.`
            : `${url} cannot be reached (${line.fault}). Agents go on, and it is tried again.`,
        );
      said = line.fault;
    }
  } finally {
    clearInterval(timer);
    await worker.stop();
    unlock();
  }
}

function invitationIn(file: string) {
  const invitation = readJson(file, invitationSchema);
  if (!invitation)
    throw new UserError(
      `${file}: ${existsSync(file) ? "this is no whole invitation" : "there is no such file"}. Copy it here from the machine that ran whilly fleet invite.`,
    );
  return invitation;
}

/** Of whilly's own tools, and of the built-in agents that can work here. Those that are `known` are not asked again. */
async function versionsHere(
  settings: Settings,
  folder: string,
  known: Hello["versions"] = {},
): Promise<Hello["versions"]> {
  const agents = [...adaptersIn(settings)].map(async ([name, adapter]) => {
    // No release of an ACP agent is refused, and some take seconds to name theirs.
    if (!adapter.binKey) return findProgram(adapter.bin, folder) ? [[name, "installed"]] : [];
    const found = known[name] ? { version: known[name] } : await attempt(() => findAgent(name, adapter, folder));
    return found instanceof Error ? [] : [[name, shorten(oneLine(found.version), 100)]];
  });
  const tools = known.git
    ? known
    : { node: process.versions.node, git: await gitVersionText(), tmux: await tmuxVersionText() };
  return { ...tools, ...Object.fromEntries((await Promise.all(agents)).flat()) };
}
