import type { ServerEvent, ServerEventOf } from "./events.ts";
import { actionOn, type Rule, withoutAsking } from "./permissions.ts";

/** The rules that would hold in each session if OpenCode were not made to ask about every shell line. */
export class UsualRules {
  /** Those of the task's own session. */
  readonly main: Rule[];
  readonly #agents: { name: string; permission: Rule[] }[];
  readonly #subagents = new Map<string, Rule[]>();

  constructor(agents: { name: string; permission: Rule[] }[], session: Rule[]) {
    this.#agents = agents;
    this.main = withoutAsking([...(agents[0]?.permission ?? []), ...session]);
  }

  take({ type, properties }: ServerEvent): void {
    if (type !== "session.created" || !properties.info.parentID) return;
    // An agent that is not known has no rules, and so it asks.
    const agent = this.#agents.find(({ name }) => name === properties.info.agent);
    this.#subagents.set(properties.sessionID, withoutAsking(agent?.permission ?? []));
  }

  actionOn({ sessionID, permission, patterns }: ServerEventOf<"permission.asked">): Rule["action"] {
    return permission === "bash" ? actionOn(this.#subagents.get(sessionID) ?? this.main, permission, patterns) : "ask";
  }
}
