import { lastLeftOut } from "../controller/trust/left-out.ts";
import type { Program } from "../controller/trust/programs.ts";
import { UserError } from "../core/errors.ts";
import { listed, oneLine, shorten } from "../core/text.ts";

/** The command cannot go on without something that only a trusted repository may run. */
export class NeedsTrust extends UserError {}

/** How the compiler and the registry refuse a name that nothing has registered. */
const UNKNOWN_NAMES = {
  step: /^(.*?)there is no step ("[^"\n]*")/m,
  agent: /^(.*?)There is no agent ("[^"\n]*")/m,
  source: /^(.*?)source cannot be ("[^"\n]*")/m,
};

/** A command line may hold a token, so `notify_command` goes by its key alone. */
export function describeProgram({ key, value, origin }: Program): string {
  const what = key === "notify_command" ? key : `${key === "plugins" ? "the plugin" : key} ${value}`;
  return `${shorten(oneLine(what), 120)} (${origin})`;
}

/** Whether the repository names a container that may not be started yet, so that nothing is known of its sandbox. */
export const lacksContainer = ({ leftOut }: { leftOut: Program[] }): boolean =>
  leftOut.some(({ key }) => key === "sandbox_command");

export const leftOutText = (programs: Program[]): string =>
  `This repository is not trusted yet, so whilly left out ${listed(programs.map(describeProgram), 20)}. ` +
  "To allow that: whilly trust";

/** The error itself, unless it refuses a name that a plugin which was left out may give. */
export function blamingTrust<T>(error: T): T | NeedsTrust {
  const plugins = lastLeftOut().filter(({ key }) => key === "plugins");
  if (!(error instanceof UserError) || plugins.length === 0) return error;
  for (const [kind, pattern] of Object.entries(UNKNOWN_NAMES)) {
    const [, place, name] = pattern.exec(error.message) ?? [];
    if (name === undefined) continue;
    return new NeedsTrust(
      `${place}the ${kind} ${name} needs a plugin, and this repository is not trusted to run ` +
        `${listed(plugins.map(describeProgram))}. To allow that: whilly trust`,
    );
  }
  return error;
}
