import type { Places } from "../config/places.ts";
import type { Settings } from "../config/schema.ts";
import { UserError } from "../core/errors.ts";
import type { Agent, AgentLookup, ProgramAgent } from "../ports/agent.ts";
import type { PluginAgent } from "../ports/plugin.ts";
import { findProgram } from "../system/exec.ts";
import { adaptersIn, type KnownAdapter } from "./adapters.ts";
import { builtInAgent } from "./built-in.ts";
import { commandAgent, programAgent } from "./command.ts";
import { humanAgent } from "./human.ts";

/** It may have a form for a step that must be headless, and one for a job that a person attends. */
type WithForms = Agent & { headless?: Agent; attended?: Agent };
export type Registered = PluginAgent | WithForms;

/** `unwatched` says that nobody is expected at the panes, so that `agent_mode = "auto"` means headless. */
export interface AgentContext {
  settings: Settings;
  places: Places;
  unwatched?: boolean;
}

export function agentsIn(around: AgentContext): Map<string, Registered> {
  const { settings, places } = around;
  const adapters = adaptersIn(settings);
  const human = humanAgent(places.handoff);
  const agents = new Map<string, Registered>([
    ["human", human],
    ["claude_handoff", human],
  ]);
  for (const [name, table] of Object.entries(settings.agents))
    agents.set(name.toLowerCase(), commandAgent(name, table, places.root));
  const adapted = [...adapters].map(([name, known]) => [name, adaptedAgent(name, known, around)] as const);
  return new Map([...adapted, ...[...agents].filter(([name]) => !adapters.has(name))]);
}

export function adaptedAgent(
  name: string,
  known: KnownAdapter,
  { settings, places, unwatched }: AgentContext,
): Registered {
  const interactive = settings.agent_mode === "auto" ? !unwatched : settings.agent_mode === "interactive";
  const form = (interactive: boolean) => builtInAgent(name, known, { settings, root: places.root, interactive });
  const headless = form(false);
  const attended = form(true);
  return { ...(interactive ? attended : headless), headless, attended };
}

/** The agent with a program that may be looked for, and not started. `bin` is the setting that names the program. */
export function heldBack(agent: ProgramAgent, bin: { key: string; value: string; origin: string }, root: string) {
  const setting = `${bin.origin}: ${bin.key} is ${bin.value}`;
  return {
    ...agent,
    headless: undefined,
    attended: undefined,
    async preflight() {
      if (findProgram(bin.value, root)) return;
      throw new UserError(`${setting}, which was not found as an executable. Install it, or correct the path.`);
    },
    async command(): Promise<never> {
      throw new UserError(`${setting}, which this repository is not trusted to run. To allow that: whilly trust`);
    },
  };
}

export function lookupIn(registered: ReadonlyMap<string, Registered>): AgentLookup {
  const agents = new Map<string, WithForms>(
    [...registered].map(([name, agent]) => [name.toLowerCase(), "type" in agent ? agent : programAgent(agent)]),
  );
  return (name, mode) => {
    const agent = agents.get(name.toLowerCase());
    if (agent) return (mode?.headless && agent.headless) || (mode?.attended && agent.attended) || agent;
    const choices = [...agents.keys()].join(", ");
    throw new UserError(`There is no agent "${name}". Choose from ${choices}, or add [agents.${name}] to whilly.toml.`);
  };
}
