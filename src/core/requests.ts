/** What an agent wants a permission for: a shell line, or a tool and what that is to act on. */
export type Wanted = { command: string } | { tool: string; subject: string };

/** Its `id` is the agent's own, and is not used twice in one launch. */
export type AgentRequest = Wanted & { id: string };

/** As the journal has it, and as the agent finds it in its mailbox. */
export interface RequestAnswer {
  request: AgentRequest;
  verdict: "permit" | "deny";
  /** For the model. Empty if there is none. */
  note: string;
}

/** Such as "run `npm install`". A line break is marked, since many places show the text as one line. */
export function describeWanted(wanted: Wanted): string {
  const quoted = (text: string) => `\`${text.replaceAll("\n", " ↵ ")}\``;
  if ("command" in wanted) return `run ${quoted(wanted.command)}`;
  return `use ${wanted.tool}${wanted.subject && ` on ${quoted(wanted.subject)}`}`;
}

/** What the model is told of a denial. */
export const denialText = ({ note }: Pick<RequestAnswer, "note">): string =>
  note ? `The person has denied this, and says: ${note}` : "The person has denied this. Do without it if you can.";
