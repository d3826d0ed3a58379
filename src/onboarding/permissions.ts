// Choosing the agents' permissions for a person who has not: the sandbox if their project works in it.

import { CHOOSE_PERMISSIONS, DETECTED, type DetectedCommands } from "../config/layers/detected.ts";
import { loadSettings } from "../config/settings.ts";
import { listed, oneLine, shorten } from "../core/text.ts";
import type { Project } from "../project/project.ts";
import { lacksContainer } from "../project/untrusted.ts";
import { whyNoSandbox } from "../sandbox/probe.ts";
import type { OutputSink } from "../workspaces/scratch/commands.ts";
import { detectProject, type Suggestion } from "./detect/index.ts";
import { type BaseTrial, type TrialSubject, type Tried, tryBase } from "./trial.ts";

/** What is known of the sandbox for this project. */
export type SandboxState =
  | { type: "untried" | "fit" | "unwanted" }
  /** It cannot start, or a command works only without it. `said` is the end of that command's output inside. */
  | { type: "unavailable" | "unfit"; why: string; said?: string };

export interface PermissionOffer {
  sandbox: SandboxState;
  /** What `allow` gets where the sandbox is not used. */
  allow: Suggestion[];
}

/**
 * Null if the person has chosen, or if an agent is untested: whilly is sure of neither its login nor its hosts.
 * Nothing of the repository's is run.
 */
export async function offerPermissions(project: Project, agents: string[]): Promise<PermissionOffer | null> {
  const { [DETECTED]: _, ...flags } = project.flags;
  const { given } = loadSettings(project.root, flags);
  const isGiven = (wanted: string) => given.some(({ key }) => key === wanted);
  const areTested = agents.length > 0 && agents.every((name) => project.registry.adapters.get(name)?.adapter.tested);
  if (!areTested || CHOOSE_PERMISSIONS.some(isGiven) || lacksContainer(project)) return null;
  const why = await whyNoSandbox(project.settings);
  return {
    sandbox: why ? { type: "unavailable", why } : { type: "untried" },
    allow: isGiven("allow") ? [] : detectProject(project.root).allow,
  };
}

/** Whether the offer is, or would be after a good trial, `permissions = "auto"`. */
export const offersAuto = (offer: PermissionOffer | null): boolean =>
  offer?.sandbox.type === "untried" || offer?.sandbox.type === "fit";

/** The settings that follow from what is known. `edits` is spelt out so that a settled matter is not raised again. */
export function settingsOf(offer: PermissionOffer | null): Pick<DetectedCommands, "permissions" | "allow"> {
  if (!offer) return {};
  const { type } = offer.sandbox;
  if (type === "fit") return { permissions: "auto" };
  return {
    ...((type === "unfit" || type === "unwanted") && { permissions: "edits" }),
    ...(offer.allow.length > 0 && { allow: offer.allow }),
  };
}

/**
 * Tries the base in the sandbox. If something fails there and it `mayLeave`, it tries without too, or else leaves the
 * matter open. `trial` is the one that goes with the verdict. Null if it was stopped.
 */
export async function trySandbox(
  base: TrialSubject,
  sink: OutputSink,
  mayLeave: () => boolean,
): Promise<{ sandbox: SandboxState; trial: BaseTrial } | null> {
  const inside = await tryBase(base, sink, { permissions: "auto" });
  const failed = commandsOf(inside).some(({ passed }) => !passed);
  if (sink.stop.aborted) return null;
  if (!failed) return { sandbox: { type: "fit" }, trial: inside };

  if (!mayLeave()) return { sandbox: { type: "untried" }, trial: inside };
  const outside = await tryBase(base, sink);
  if (sink.stop.aborted) return null;
  const refused = commandsOf(inside).find(({ passed }, index) => !passed && commandsOf(outside)[index]?.passed);
  return refused
    ? { sandbox: { type: "unfit", why: whyRefused(refused), said: refused.said }, trial: outside }
    : { sandbox: { type: "fit" }, trial: inside };
}

const commandsOf = ({ setup, checks }: BaseTrial): Tried[] => [...setup, ...checks];

function whyRefused({ line, denial }: Tried): string {
  const fails = `\`${shorten(oneLine(line), 40)}\` fails only in the sandbox`;
  if (!denial) return `${fails}. It may need a host, file or secret: see sandbox_hosts, sandbox_read and sandbox_env.`;
  const act = denial.setting === "sandbox_hosts" ? "reach" : "write";
  const what = listed(denial.entries) || "outside its worktree";
  return `${fails}, ${denial.isCertain ? "where" : "perhaps since"} it cannot ${act} ${what}. ${denial.setting} would allow that.`;
}
