import { taskFor } from "../../trackers/jira/ticket.ts";
import type { Client } from "../client.ts";
import { replyOn, type Saved, save } from "../imports.ts";
import { type Connected, connect, type JiraOptions } from "./connect.ts";

export async function importTicket(client: Client, reference: string, options: JiraOptions) {
  return replyOn(client, saveTicket(await connect(client, reference, options), options), options);
}

/** `head` and `own` are more keys for the plan and for its task. */
export function saveTicket({ root, ticket }: Connected, options: JiraOptions, head = {}, own = {}): Saved {
  const { key, url } = ticket;
  const { task, doubts } = taskFor(ticket);
  const name = `jira-${key.toLowerCase()}`;
  const source = { type: "jira", repo: key, url, fetched_at: new Date().toISOString() };
  const fetched = {
    head: { project: name, plan_id: options.planId ?? name, source, ...head },
    tasks: [{ ...task, ...own }],
  };
  const saved = save(root, options.beside ? `tasks-jira-${key}.json` : `out/jira-${key}.json`, fetched, options);
  return { ...saved, doubts: [...doubts, ...saved.doubts] };
}
