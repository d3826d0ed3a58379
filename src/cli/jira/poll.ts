import { redacted, redactorFor } from "../../config/secrets.ts";
import { count, oneLine } from "../../core/text.ts";
import { readState } from "../../journal/reader.ts";
import { say, sayJson } from "../../terminal/output.ts";
import { snapshotOf } from "../../trackers/jira/snapshot.ts";
import { changelogIds } from "../../trackers/jira/ticket.ts";
import { carryOut, leaveText } from "../ask.ts";
import { connect, type JiraOptions } from "./connect.ts";

export async function poll(reference: string, options: JiraOptions & { persist?: boolean }): Promise<void> {
  const { root, settings, jira, ticket } = await connect(reference, options);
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
    await carryOut(
      root,
      { type: "ticket", ticket: issue_key, planId, ...marks, message: leaveText(root, JSON.stringify(snapshot)) },
      {},
    );
  }
  if (options.json) {
    sayJson({ ...snapshot, new_comment_commands: fresh, context_changed: changed });
    return;
  }
  say(`${issue_key}: ${oneLine(summary)}`);
  say(
    `${classification.kind}, ${classification.urgency}; ${count(comments.length, "comment")}, ${count(snapshot.changelog_ids.length, "change")}, ${count(snapshot.links.length, "link")}.`,
  );
  if (changed !== null)
    say(`Its text and links ${changed ? "have changed" : "are the same"} since the last poll that was kept.`);
  for (const { action, value, author } of fresh)
    say(`${oneLine(author ?? "Someone")}: /whilly ${action}${value ? ` ${value}` : ""}`);
  if (options.persist) say("Kept in the journal.");
}
