import type { Settings } from "../../config/schema.ts";
import { assertDefined, orIfBadInput, ServiceError, UserError } from "../../core/errors.ts";
import type { Status } from "../../core/task.ts";
import type { Tracker } from "../../ports/tracker.ts";
import { issueAt, type Repo, repoIn, requireKnownHost, requireRepo } from "./address.ts";
import { Gh, type GhOptions } from "./gh.ts";
import { Board, boardAt } from "./project.ts";
import { boardUrlOf, placingsOn, readWorkflow } from "./workflow.ts";

export async function openBoard(root: string, settings: Settings, url: string, options?: GhOptions): Promise<Board> {
  const address = boardAt(url);
  await requireKnownHost(root, settings.pr_remote, address.host);
  return Board.open(new Gh(root, settings, address.host, options), address);
}

/** The repository of an issue that is known by its number alone. */
export async function usualRepo(
  root: string,
  settings: Settings,
  named = settings.project_board_default_repo,
): Promise<Repo> {
  const repo = named === undefined ? await requireRepo(root, settings.pr_remote) : repoIn(named);
  if (repo) return repo;
  throw new UserError(`"${named}" is no repository's name. Write it as OWNER/NAME.`);
}

/** Moves the cards of a Projects v2 board. A ref is an issue's URL, or its number. */
export function boardTracker(root: string, settings: Settings): Tracker {
  let board: Board | undefined;

  async function move(ref: string, status: Status, stage?: string): Promise<void> {
    const url = assertDefined(boardUrlOf(root, settings));
    const placeOn = ({ columns }: Board) => placingsOn(columns, settings, readWorkflow(root))[status];
    // A column may have been added since the board was read.
    if (!board || !placeOn(board).column) board = await openBoard(root, settings, url);
    const { wanted, column } = placeOn(board);
    const { repo, number } = issueAt(ref) ?? { repo: await usualRepo(root, settings), number: Number(ref) };
    if (!wanted || repo.host !== board.address.host) return;
    try {
      await board.move(repo, number, (stage && board.column(stage)) || (column ?? wanted));
    } catch (error) {
      if (error instanceof ServiceError && error.kind !== "outage") board = undefined;
      throw error;
    }
  }

  return {
    name: "Board",
    refOf: ({ issue }) => issue?.url ?? (issue ? String(issue.number) : null),
    // A broken workflow file is reported when a card is to be moved.
    ...(orIfBadInput(() => boardUrlOf(root, settings), true) && { move }),
  };
}
