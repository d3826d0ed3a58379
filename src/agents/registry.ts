import type { Agent } from "../api/agent.ts";
import type { Places } from "../config/places.ts";
import type { Settings } from "../config/schema.ts";
import { UserError } from "../core/errors.ts";
import { claudeAgent } from "./claude.ts";
import { commandAgent } from "./command.ts";
import { humanAgent } from "./human.ts";

/** Finds an agent by name, in any letter case. Throws a `UserError` that lists the choices. */
export type AgentLookup = (name: string) => Agent;

export function agentRegistry(settings: Settings, { root, handoff }: Places): AgentLookup {
  const human = humanAgent(handoff);
  const agents = new Map<string, Agent>([
    ["claude", claudeAgent(settings.claude_bin, root)],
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
