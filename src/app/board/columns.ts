import { join } from "node:path";
import { ownFiles } from "../../config/places.ts";
import { UserError } from "../../core/errors.ts";
import { stepsIn } from "../../core/pipeline.ts";
import { listed, oneLine } from "../../core/text.ts";
import { loadProject } from "../../project/project.ts";
import { flagsOf } from "../../project/target.ts";
import { disk, makeIgnoredFolder } from "../../system/disk.ts";
import { withRetries } from "../../system/retry.ts";
import { table } from "../../terminal/table.ts";
import { type Board, bare } from "../../trackers/github/project.ts";
import { type Placing, placingsOn, readWorkflow, STAGES, WORKFLOW_FILE } from "../../trackers/github/workflow.ts";
import type { Client, Reply, WithFlags } from "../client.ts";
import { tellWaiting } from "../client.ts";
import type { BoardContext } from "./open.ts";
import { boardContext, boardHere } from "./open.ts";

const placings = ({ root, settings }: BoardContext, board: Board): Placing[] =>
  Object.values(placingsOn(board.columns, settings, readWorkflow(root)));

const isMissing = ({ wanted, column }: Placing): boolean => wanted !== "" && column === null;

const lacking = (board: Board, names: string[]): string[] => [
  ...new Map(names.flatMap((name) => (board.column(name) ? [] : [[bare(name), name] as const]))).values(),
];

/** The board is read anew for each try, so that none adds a column twice or drops one that has just been made. */
const add = (at: BoardContext, { address }: Board, names: string[]): Promise<void> =>
  withRetries(async () => {
    const board = await boardHere(at, address.url);
    await board.addColumns(lacking(board, names));
  }, tellWaiting(at));

export async function ensure(
  client: Client,
  named: string | undefined,
  options: WithFlags & { project?: string; dryRun?: boolean },
): Promise<Reply> {
  const at = boardContext(client);
  const board = await boardHere(at, options.project);
  const wanted = named?.split(",").flatMap((name) => name.trim() || []);
  const usual = async () => {
    const { pipeline } = await loadProject(at.root, flagsOf(at.root, [], options));
    const stages = stepsIn(pipeline().root).flatMap(({ kind, params }) =>
      kind === "stage" ? String(params.name) : [],
    );
    return [...placings(at, board).flatMap((it) => (isMissing(it) ? it.wanted : [])), ...stages];
  };
  const added = lacking(board, wanted ?? (await usual()));
  if (!options.dryRun && added.length > 0) await add(at, board, added);
  const data = {
    url: board.address.url,
    columns: [...board.columns, ...added],
    added,
    dry_run: Boolean(options.dryRun),
  };
  if (added.length === 0) return { data, text: `${board.title} has every column that is needed.` };
  return { data, text: `${options.dryRun ? "Would add" : "Added"} to ${board.title}: ${listed(added, 20)}.` };
}

export async function analyze(
  client: Client,
  url: string | undefined,
  options: { apply?: boolean; report?: boolean },
): Promise<Reply> {
  const at = boardContext(client);
  const board = await boardHere(at, url);
  const found = placings(at, board);
  const missing = found.filter(isMissing);
  const describe = (it: Placing) => it.column ?? (it.wanted ? `missing: ${it.wanted}` : "left where it is");
  const rows = found.map((it) => [it.status, STAGES[it.status].event, describe(it)]);
  const overview = `${board.title}\n${table([["STATUS", "EVENT", "COLUMN"], ...rows])}`;
  const undecided = options.report || options.apply ? [] : missing;
  if (undecided.length > 0) client.tell(overview);

  const chosen = new Map(found.map((it) => [it.status, it.column ?? it.wanted]));
  for (const placing of undecided) {
    const answer = await choose(client, board, placing);
    if (answer === null) return { text: "Nothing was changed." };
    chosen.set(placing.status, answer);
  }
  const added = options.report ? [] : lacking(board, [...chosen.values()].filter(Boolean));
  const events = Object.fromEntries([...chosen].map(([status, column]) => [STAGES[status].event, column]));
  if (added.length > 0) await add(at, board, added);
  if (!options.report) {
    const was = readWorkflow(at.root);
    const workflow = {
      ...was,
      board: { kind: "github_project", url: board.address.url },
      events: { ...was.events, ...events },
    };
    makeIgnoredFolder(ownFiles(at.root).own, ["workflow.json"]);
    disk.write(join(at.root, WORKFLOW_FILE), `${JSON.stringify(workflow, null, 2)}\n`);
  }
  const wrote = `${added.length > 0 ? `Added ${listed(added, 20)}. ` : ""}Wrote ${WORKFLOW_FILE}, which is meant to be committed.`;
  return {
    data: { url: board.address.url, events, missing: missing.map(({ wanted }) => wanted), added },
    text: [undecided.length === 0 && overview, !options.report && wrote].filter(Boolean).join("\n"),
  };
}

/** A column's name, or none for a status that moves no card. Null if the person leaves. */
function choose({ prompt, tell }: Client, { columns }: Board, { status, wanted }: Placing): Promise<string | null> {
  if (!prompt)
    throw new UserError("Some statuses have no column. Add them with --apply, or run this on a terminal to choose.");
  tell(`\n${status} has no column. ${columns.map((name, index) => `${index + 1} ${name}`).join(", ")}`);
  return prompt.askUntil(`Enter to add "${oneLine(wanted)}", a number to use that column, s to skip: `, (line) => {
    const word = line.toLowerCase();
    if (word === "q") return null;
    if (["", "a", "add"].includes(word)) return wanted;
    return /^s(kip)?$/.test(word) ? "" : columns[Number(word) - 1];
  });
}
