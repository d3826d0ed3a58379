import type { Agent } from "../api/agent.ts";
import type { Places } from "../config/places.ts";
import type { Settings } from "../config/schema.ts";
import { UserError } from "../core/errors.ts";
import { ADAPTERS } from "./adapters.ts";
import { builtInAgent } from "./built-in.ts";
import { commandAgent } from "./command.ts";
import { humanAgent } from "./human.ts";

/** Finds an agent by name, in any letter case. Throws a `UserError` that lists the choices. */
export type AgentLookup = (name: string) => Agent;

/** `unwatched` says that nobody is expected at the panes, so that `agent_mode = "auto"` means headless. */
export function agentRegistry(settings: Settings, { root, handoff }: Places, { unwatched = false } = {}): AgentLookup {
  const interactive = settings.agent_mode === "auto" ? !unwatched : settings.agent_mode === "interactive";
  const human = humanAgent(handoff);
  const agents = new Map<string, Agent>([
    ...[...ADAPTERS].map(
      ([name, adapter]) => [name, builtInAgent(name, adapter, { settings, root, interactive })] as const,
    ),
    ["human", human],
    ["claude_handoff", human],
  ]);
  for (const [name, table] of Object.entries(settings.agents)) {
    agents.set(name.toLowerCase(), commandAgent(name, table, root));
  }
  return (name) => {
    const agent = agents.get(name.toLowerCase());
    if (agent) return agent;
    const choices = [...agents.keys()].join(", ");
    throw new UserError(`There is no agent "${name}". Choose from ${choices}, or add [agents.${name}] to whilly.toml.`);
  };
}
