import type { Settings } from "../../config/schema.ts";
import { UserError } from "../../core/errors.ts";
import { count, listed } from "../../core/text.ts";
import type { Import } from "../../ports/tracker.ts";
import { fullName, type Repo, requireKnownHost } from "./address.ts";
import { openBoard } from "./board-tracker.ts";
import { Gh, type GhOptions } from "./gh.ts";
import {
  addLabels,
  hasLabels,
  type Issue,
  type IssueQuery,
  isIn,
  issueNumbered,
  openIssues,
  tasksFor,
} from "./issues.ts";
import { placingsOn, readWorkflow } from "./workflow.ts";

/** Which of one repository's issues are wanted: those with these numbers, those on a board, or those that match. */
export interface IssueSelection extends IssueQuery {
  repo: Repo;
  numbers?: number[];
  /** With no `columns`, it is the one for pending tasks. `drafts` become issues, with `github_labels`. */
  board?: { url: string; columns: string[] | "all"; drafts: boolean };
  wordy?: boolean;
  dryRun?: boolean;
}

export async function fetchIssues(
  root: string,
  settings: Settings,
  selection: IssueSelection,
  options: GhOptions,
): Promise<Import & { doubts: string[]; isWhole: boolean }> {
  const { repo, numbers, board, labels, milestone, limit = Infinity, wordy } = selection;
  await requireKnownHost(root, settings.pr_remote, repo.host);
  const gh = new Gh(root, settings, repo.host, options);
  const doubts: string[] = [];
  const issues: Issue[] = [];
  for (const number of new Set(numbers)) issues.push(await issueNumbered(gh, repo, number));
  for (const { number } of issues.filter(({ closed }) => closed)) doubts.push(`#${number} is closed.`);
  if (board) issues.push(...(await onBoard(root, settings, gh, { ...selection, board }, { options, doubts })));
  else if (!numbers) issues.push(...(await openIssues(gh, repo, selection)));

  const mapped = await tasksFor(gh, repo, issues, { wordy, holdsBack: !numbers });
  const asked = board
    ? { type: "github_project", url: board.url, columns: board.columns }
    : { type: "github_issues", ...(numbers && { issues: numbers }) };
  const source = {
    ...asked,
    repo: fullName(repo),
    label: labels.join(","),
    milestone,
    fetched_at: new Date().toISOString(),
  };
  return {
    head: { project: `github-${repo.owner}-${repo.name}`, source: JSON.parse(JSON.stringify(source)) },
    tasks: mapped.tasks,
    doubts: [...doubts, ...mapped.doubts],
    isWhole: !numbers && issues.length < limit,
  };
}

async function onBoard(
  root: string,
  settings: Settings,
  gh: Gh,
  { repo, board: asked, labels, limit = Infinity, dryRun }: IssueSelection & Required<Pick<IssueSelection, "board">>,
  { options, doubts }: { options: GhOptions; doubts: string[] },
): Promise<Issue[]> {
  const board = await openBoard(root, settings, asked.url, options);
  const ready = () => placingsOn(board.columns, settings, readWorkflow(root)).pending;
  const orReady = (given: string[]) => (given.length > 0 ? given : [ready().column ?? ready().wanted]);
  const names = asked.columns === "all" ? [] : orReady(asked.columns);
  const columns = names.map((name) => {
    const column = board.column(name);
    if (column) return column;
    throw new UserError(
      `${asked.url} has no column "${name}". Name one of these with --status: ${listed(board.columns, 20)}.`,
    );
  });
  const cards = (await board.cards()).filter(({ column }) => asked.columns === "all" || columns.includes(column ?? ""));
  const wanted = cards
    .filter(({ issue, draft }) =>
      issue ? !issue.closed && isIn(repo, issue) && hasLabels(issue, labels) : draft && asked.drafts,
    )
    .slice(0, limit);
  const foreign = cards.filter(({ issue }) => issue && !issue.closed && !isIn(repo, issue)).length;
  const drafts = cards.filter(({ draft }) => draft).length;
  if (foreign > 0) doubts.push(`${count(foreign, "card")} of other repositories than ${fullName(repo)}: passed over.`);
  if (drafts > 0 && !asked.drafts)
    doubts.push(`${count(drafts, "draft card")}: passed over. --drafts makes issues of them.`);

  const issues: Issue[] = [];
  for (const card of wanted) {
    if (card.draft && dryRun) doubts.push(`The draft "${card.draft}" would become an issue.`);
    const issue = card.issue ?? (dryRun ? null : await board.issueFrom(card, repo));
    const lacking = settings.github_labels.filter((label) => !issue?.labels.includes(label.toLowerCase()));
    if (issue && asked.drafts && !dryRun && lacking.length > 0) await addLabels(gh, repo, issue, lacking);
    if (issue) issues.push(issue);
  }
  return issues;
}
