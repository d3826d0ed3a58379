import { redactorFor } from "../../config/secrets.ts";
import { redacted } from "../../core/secrets.ts";
import { count, oneLine } from "../../core/text.ts";
import { readState } from "../../journal/reader.ts";
import { snapshotOf } from "../../trackers/jira/snapshot.ts";
import { changelogIds } from "../../trackers/jira/ticket.ts";
import type { Client, Reply } from "../client.ts";
import { attach, dataOf, post } from "../command.ts";
import { connect, type JiraOptions } from "./connect.ts";

export async function poll(
  client: Client,
  reference: string,
  options: JiraOptions & { persist?: boolean },
): Promise<Reply> {
  const { root, settings, jira, ticket } = await connect(client, reference, options);
  const read = { ...(await snapshotOf(jira, ticket)), changelog_ids: await changelogIds(jira, ticket.key) };
  const snapshot = redacted(read, redactorFor(root, settings));
  const { issue_key, summary, classification, comments, comment_commands, context_hashes, last_seen_comment_id } =
    snapshot;

  // Jira's comment ids only grow, so this holds when the last one has been deleted.
  const last = readState(root).tickets.get(issue_key);
  const fresh = comment_commands.filter(({ comment_id }) => Number(comment_id) > Number(last?.comment ?? -1));
  const changed = last ? last.context !== context_hashes.combined_hash : null;
  if (options.persist) {
    const marks = { context: context_hashes.combined_hash, comment: last_seen_comment_id };
    const planId = options.planId ?? `jira-${issue_key.toLowerCase()}`;
    const message = attach(root, JSON.stringify(snapshot));
    dataOf(await post({ ...client, root }, { type: "ticket", ticket: issue_key, planId, ...marks, message }, {}));
  }
  const lines = [
    `${issue_key}: ${oneLine(summary)}`,
    `${classification.kind}, ${classification.urgency}; ${count(comments.length, "comment")}, ${count(snapshot.changelog_ids.length, "change")}, ${count(snapshot.links.length, "link")}.`,
    changed !== null &&
      `Its text and links ${changed ? "have changed" : "are the same"} since the last poll that was kept.`,
    ...fresh.map(
      ({ action, value, author }) => `${oneLine(author ?? "Someone")}: /whilly ${action}${value ? ` ${value}` : ""}`,
    ),
    options.persist && "Kept in the journal.",
  ];
  return {
    data: { ...snapshot, new_comment_commands: fresh, context_changed: changed },
    text: lines.filter(Boolean).join("\n"),
  };
}
