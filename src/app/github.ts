import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../config/schema.ts";
import { loadPermitted } from "../controller/trust/index.ts";
import { NoSuch, ServiceError, UserError } from "../core/errors.ts";
import { isInRun, planAt } from "../core/queries.ts";
import { rootOrHere } from "../git/discover.ts";
import { isRunning, readState } from "../journal/reader.ts";
import { fullName, issueAt, type Repo, repoIn, sameRepo } from "../trackers/github/address.ts";
import { usualRepo } from "../trackers/github/board-tracker.ts";
import { boardAt } from "../trackers/github/project.ts";
import { fetchIssues, type IssueSelection } from "../trackers/github/selection.ts";
import type { Client, Reply } from "./client.ts";
import { tellWaiting } from "./client.ts";
import { type ImportOptions, replyOn, type Saved, save } from "./imports.ts";

interface GithubOptions extends ImportOptions {
  label?: string[];
  milestone?: string;
  project?: string;
  status?: string[];
  drafts?: boolean;
  repo?: string;
  limit?: string;

  wordy?: boolean;
}

const EVERYTHING = ["all", "*", "-"];

async function importerFor(client: Client, references: string[], options: GithubOptions) {
  const root = rootOrHere(client.folder);
  const { settings } = loadPermitted(root, options.flags);
  const selection = await selectionOf(root, settings, references, options);
  const importOnce = async (): Promise<Saved> => {
    const fetched = await fetchIssues(root, settings, selection, { patient: true, onWait: tellWaiting(client) });
    const sameAs = (source: unknown) => queryIn(source) === queryIn(fetched.head.source);
    const saved = save(root, fileFor(selection), fetched, options, {
      // whilly itself moves a card out of its column, and a merge closes an issue before its task has heard of that.
      withdraws: ({ id, status }, source, path) =>
        fetched.isWhole &&
        sameAs(source) &&
        (status === "pending" || (status === "in_progress" && !selection.board)) &&
        !planAt(readState(root), path)?.tasks.get(id)?.[selection.board ? "startedAtMs" : "pull"],
    });
    return { ...saved, doubts: [...fetched.doubts, ...saved.doubts] };
  };
  return { root, settings, selection, importOnce };
}

export async function importIssues(client: Client, references: string[], options: GithubOptions) {
  const { selection, importOnce } = await importerFor(client, references, options);
  const saved = await importOnce();
  if (saved.tasks.length === 0 && !selection.board)
    client.tell(`No open issue of ${fullName(selection.repo)} matches. To choose others: --label NAME, or --label all`);
  return replyOn(client, saved, options);
}

const queryIn = (source: unknown): string => JSON.stringify({ ...(source as object), fetched_at: null });

interface Watcher {
  begin(everyMs: number): void;
  show(reply: Reply): void;
  /** There is work that no run has. */
  run(saved: Saved): Promise<void>;
}

/** Imports again and again. An outage is waited out. */
export async function watchIssues(
  client: Client,
  references: string[],
  options: GithubOptions,
  watcher: Watcher,
): Promise<never> {
  const { root, settings, importOnce } = await importerFor(client, references, options);
  const everyMs = Math.max(100, settings.github_poll_seconds * 1000);
  watcher.begin(everyMs);
  const said = new Set<string>();
  const isNews = (text: string) => !said.has(text) && said.add(text);
  for (let first = true; ; await sleep(everyMs)) {
    try {
      const saved = await importOnce();
      const changed = saved.tasks.filter(({ change }) => change !== "unchanged");
      const doubts = saved.doubts.filter(isNews);
      if (first || changed.length + doubts.length > 0) watcher.show(replyOn(client, { ...saved, doubts }, options));
      const hasWork = first || changed.some(({ change }) => change === "added" || change === "reopened");
      if (hasWork && !isInGoingRun(root, saved.path)) await watcher.run(saved);
      first = false;
    } catch (error) {
      const isOutage = error instanceof ServiceError && error.kind === "outage";
      if (!(error instanceof UserError) || (first && !isOutage)) throw error;
      if (isNews(error.message)) client.tell(isOutage ? `${error.fact} whilly keeps trying.` : error.message);
      if (isOutage) await sleep(error.waitMs);
    }
  }
}

function isInGoingRun(root: string, path: string): boolean {
  const state = readState(root);
  return isRunning(root, state) && isInRun(state, planAt(state, path)?.plan);
}

async function selectionOf(
  root: string,
  settings: Settings,
  references: string[],
  options: GithubOptions,
): Promise<IssueSelection> {
  const { milestone, project, drafts = false, wordy, dryRun } = options;
  const words = (lists: string[] = []) => lists.flatMap((list) => list.split(",").flatMap((word) => word.trim() || []));
  const labels = words(options.label);
  const columns = words(options.status);
  const limit = Number(options.limit ?? Infinity);
  if (!(limit >= 1) || limit % 1 > 0)
    throw new UserError(`--limit should be a whole number, 1 or more, not "${options.limit}".`);
  if (!project && (drafts || columns.length > 0))
    throw new UserError("--status and --drafts need a board: --project URL");
  if (project && milestone) throw new UserError("--milestone and --project are two ways to choose issues. Give one.");
  if (references.length > 0 && (project || milestone || labels.length > 0))
    throw new UserError("Name issues, or choose them with --label, --milestone or --project, but not both.");

  const named = references.map(referenceIn);
  const repo = named.find((it) => it.repo)?.repo ?? (await usualRepo(root, settings, options.repo));
  if (named.some((it) => it.repo && !sameRepo(it.repo, repo)))
    throw new UserError("Those issues are in different repositories. Import each repository's by themselves.");
  const isChosen = labels.length > 0 || milestone || project || named.length > 0;
  const wanted = isChosen ? labels : settings.github_labels;
  const isAll = (list: string[]) => list.some((word) => EVERYTHING.includes(word.toLowerCase()));
  return {
    ...{ repo, milestone, limit, wordy, dryRun },
    labels: isAll(wanted) && isChosen ? [] : wanted,
    ...(named.length > 0 && { numbers: named.map(({ number }) => number) }),
    ...(project && { board: { url: boardAt(project).url, columns: isAll(columns) ? "all" : columns, drafts } }),
  };
}

function referenceIn(text: string): { repo: Repo | null; number: number } {
  const [, name, number] = /^(?:([^/#\s]+\/[^/#\s]+)[/#]|#|GH-)?([1-9]\d{0,8})$/i.exec(text.trim()) ?? [];
  const repo = name ? repoIn(name) : null;
  const found = issueAt(text.trim()) ?? (number && (repo || !name) ? { repo, number: Number(number) } : null);
  if (found) return found;
  throw new NoSuch(`"${text}" names no issue. Write 12, OWNER/REPO#12 or the issue's URL.`);
}

/** Python Whilly's names. */
function fileFor({ repo: { owner, name }, numbers = [], board }: IssueSelection): string {
  if (board) return board.drafts ? "tasks-from-project.json" : `tasks-${owner}-${name}-from-project.json`;
  return numbers.length === 1 ? `tasks-issue-${owner}-${name}-${numbers[0]}.json` : "tasks-from-github.json";
}
