import { createHash } from "node:crypto";
import { blanked } from "../issue-text.ts";
import { classify, commandsIn } from "./classify.ts";
import type { Jira } from "./client.ts";
import { targetsAmong } from "./repo-target.ts";
import { commentsOn, remoteLinksOf, type Ticket, type TicketLink } from "./ticket.ts";

export type TicketSnapshot = Awaited<ReturnType<typeof snapshotOf>>;

const hash = (text: string): string => createHash("sha256").update(text).digest("hex");

/** All that is known of a ticket, under Python Whilly's names. */
export async function snapshotOf(jira: Jira, ticket: Ticket) {
  const { key, summary, description } = ticket;
  const comments = await commentsOn(jira, key);
  const written = (description.match(/https?:\/\/[^\s<>()[\]|`"]*[\w/]/g) ?? []).map((url) => ({ url, title: "" }));
  const all = [...written, ...ticket.links, ...(await remoteLinksOf(jira, key))];
  const links: TicketLink[] = [...new Map(all.map(({ url, title }) => [url, { url: blanked(url), title }])).values()];
  const urls = links.map(({ url }) => url).sort();
  const hashes = {
    summary_hash: hash(summary),
    description_hash: hash(description),
    link_set_hash: hash(urls.join("\n")),
  };
  const commands = commandsIn(comments);
  return {
    issue_key: key,
    summary: blanked(summary),
    description: blanked(description),
    comments: comments.map((comment) => ({ ...comment, body: blanked(comment.body) })),
    links,
    repo_targets: targetsAmong(urls),
    context_hashes: { ...hashes, combined_hash: hash(Object.values(hashes).join()), links: urls },
    classification: classify(ticket, commands),
    comment_commands: commands,
    last_seen_comment_id: comments.at(-1)?.id ?? null,
  };
}
