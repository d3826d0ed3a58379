import * as z from "zod";
import type { Settings } from "../../config/schema.ts";
import { assertDefined } from "../../core/errors.ts";
import type { Note, Tracker } from "../../ports/tracker.ts";
import { issueAt, requireKnownHost } from "./address.ts";
import { allPages, Gh, PAGE, pageOf } from "./gh.ts";
import { ADD_COMMENT, addLabels } from "./issues.ts";
import { literal, marker, markerIn, quoted } from "./markdown.ts";

const MAX_REPORT_CHARS = 4000;

const ISSUE = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    id closed labels(first: 100) { nodes { id name } } comments(first: 100, after: $after) { nodes { body viewerDidAuthor } ${PAGE} }
  } }
}`;
const UNLABEL = `mutation($id: ID!, $labels: [ID!]!) {
  removeLabelsFromLabelable(input: { labelableId: $id, labelIds: $labels }) { clientMutationId }
}`;
const CLOSE = `mutation($id: ID!) { closeIssue(input: { issueId: $id, stateReason: COMPLETED }) { clientMutationId } }`;

const comments = pageOf(z.object({ body: z.string(), viewerDidAuthor: z.boolean() }));
const labels = z.object({ nodes: z.array(z.object({ id: z.string(), name: z.string() })) });
const found = z.object({
  repository: z.object({ issue: z.object({ id: z.string(), closed: z.boolean(), labels, comments }) }),
});

/** Comments on a task's issue, labels it and closes it. A ref is the issue's URL. */
export function issueTracker(root: string, settings: Settings): Tracker {
  async function open(url: string) {
    const { repo, number } = assertDefined(issueAt(url));
    await requireKnownHost(root, settings.pr_remote, repo.host);
    const gh = new Gh(root, settings, repo.host);
    const read = async (after: string | null) =>
      (await gh.query(ISSUE, { owner: repo.owner, name: repo.name, number, after }, found)).repository.issue;
    return { gh, repo, number, read, issue: await read(null) };
  }

  async function comment(url: string, note: Note): Promise<void> {
    const { gh, read, issue } = await open(url);
    const all = await allPages(async (after) => (after ? await read(after) : issue).comments);
    if (all.some(({ body, viewerDidAuthor }) => viewerDidAuthor && markerIn(body) === note.key)) return;
    await gh.mutate(ADD_COMMENT, { id: issue.id, body: bodyOf(note) }, z.unknown());
  }

  /** The label that is to come goes on first, so that a crash never leaves an issue with neither. */
  async function label(url: string, refused: boolean): Promise<void> {
    const { gh, repo, number, issue } = await open(url);
    const ready = settings.github_labels;
    const unclear = [settings.gate_label];
    const among = (names: string[]) =>
      issue.labels.nodes.filter(({ name }) => names.some((other) => other.toLowerCase() === name.toLowerCase()));
    const [coming, going] = refused ? [unclear, among(ready)] : [ready, among(unclear)];
    if ((refused || going.length > 0) && among(coming).length < coming.length)
      await addLabels(gh, repo, { number }, coming);
    if (going.length > 0) await gh.mutate(UNLABEL, { id: issue.id, labels: going.map(({ id }) => id) }, z.unknown());
  }

  async function close(url: string): Promise<void> {
    const { gh, issue } = await open(url);
    if (!issue.closed) await gh.mutate(CLOSE, { id: issue.id }, z.unknown());
  }

  return {
    name: "GitHub",
    refOf: ({ issue }) => (issue?.url && issueAt(issue.url) ? issue.url : null),
    label,
    ...(settings.github_add_comments && { comment }),
    ...(settings.close_external_tasks && settings.github_auto_close && { close }),
  };
}

const bodyOf = ({ key, headline, url, report, facts }: Note): string =>
  [
    [literal(headline), url].filter(Boolean).join(" "),
    report && quoted(report, MAX_REPORT_CHARS),
    facts.map((fact) => `- ${literal(fact)}`).join("\n"),
    marker(key),
  ]
    .filter(Boolean)
    .join("\n\n");
