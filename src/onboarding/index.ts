import { DETECTED } from "../config/layers/detected.ts";
import { isTrusted, trustToRun } from "../controller/trust/index.ts";
import { planAt } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import { isRunning, readState } from "../journal/reader.ts";
import type { Project } from "../project/project.ts";
import { onTerminal } from "../terminal/output.ts";
import { detectedFor, noteOn, reloaded } from "./detected.ts";

interface Options {
  yes?: boolean;
  detach?: boolean;
}

interface Agreed {
  project: Project;
  state: State;
}

/**
 * The project as these backlogs are to run, with what was detected for them now or at their first run. If one of them
 * is new, a person at the terminal is asked first. Null if they leave. To agree is to trust the repository.
 */
export async function agreeOn(given: Project, state: State, paths: string[], options: Options): Promise<Agreed | null> {
  const agreed = await chooseTerms(given, state, paths, options);
  if (!agreed) return null;
  const { project } = agreed;
  trustToRun(project.root);
  return project.leftOut.length > 0 ? { ...agreed, project: await reloaded(project, {}) } : agreed;
}

async function chooseTerms(given: Project, state: State, paths: string[], options: Options): Promise<Agreed | null> {
  const { root } = given;
  const plans = paths.map((path) => planAt(state, path));
  // A backlog that joins a run takes that run's settings, where it has none of its own.
  const joins = isRunning(root, state);
  const host = joins ? state.plans.get(state.run?.plans[0] ?? "") : undefined;

  const kept = [...plans, host].map((plan) => plan?.flags[DETECTED]).find(Boolean);
  const project = kept ? await reloaded(given, { [DETECTED]: kept }) : given;
  const isUnasked = options.yes || options.detach || project.headless || !onTerminal();
  // A journal that came with the repository must not spare it the screen.
  if (plans.every(Boolean) && (isUnasked || isTrusted(root))) return { project, state };

  if (options.yes && !joins) {
    // Trust comes before this load, because a later one would lose the notes on what was detected.
    trustToRun(root);
    const detected = detectedFor(project);
    const accepted = await reloaded(given, { [DETECTED]: detected });
    accepted.warnings.push(...noteOn(detected));
    return { project: accepted, state };
  }
  if (isUnasked) return { project, state };

  const { askPerson } = await import("./dialogue.ts");
  const shown = host ? await reloaded(given, { ...host.flags, ...given.flags }) : project;
  const detected = await askPerson(shown, paths, joins);
  if (!detected) return null;
  const now = readState(root);
  // Otherwise they have agreed to other settings than would hold.
  if (isRunning(root, now) !== joins) return chooseTerms(given, now, paths, options);
  return { project: joins ? project : await reloaded(given, { [DETECTED]: detected }), state: now };
}
