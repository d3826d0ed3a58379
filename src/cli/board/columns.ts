import { join } from "node:path";
import { ownFiles } from "../../config/places.ts";
import { UserError } from "../../core/errors.ts";
import { stepsIn } from "../../core/pipeline.ts";
import { listed, oneLine } from "../../core/text.ts";
import { loadProject } from "../../project/project.ts";
import { disk, makeIgnoredFolder } from "../../system/disk.ts";
import { withRetries } from "../../system/retry.ts";
import { onTerminal, say, sayJson, sayWaiting } from "../../terminal/output.ts";
import { table } from "../../terminal/table.ts";
import { type Board, bare } from "../../trackers/github/project.ts";
import { type Placing, placingsOn, readWorkflow, STAGES, WORKFLOW_FILE } from "../../trackers/github/workflow.ts";
import { askUntil } from "../question.ts";
import { flagsOf } from "../target.ts";
import { boardHere, type Here, here } from "./here.ts";

const placings = ({ root, settings }: Here, board: Board): Placing[] =>
  Object.values(placingsOn(board.columns, settings, readWorkflow(root)));

const isMissing = ({ wanted, column }: Placing): boolean => wanted !== "" && column === null;

const lacking = (board: Board, names: string[]): string[] => [
  ...new Map(names.flatMap((name) => (board.column(name) ? [] : [[bare(name), name] as const]))).values(),
];

/** The board is read anew for each try, so that none adds a column twice or drops one that has just been made. */
const add = (at: Here, { address }: Board, names: string[]): Promise<void> =>
  withRetries(async () => {
    const board = await boardHere(at, address.url);
    await board.addColumns(lacking(board, names));
  }, sayWaiting);

export async function ensure(
  named: string | undefined,
  options: { project?: string; pipeline?: string; dryRun?: boolean; json?: boolean },
) {
  const at = here();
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
  if (options.json)
    sayJson({ url: board.address.url, columns: [...board.columns, ...added], added, dry_run: Boolean(options.dryRun) });
  else if (added.length === 0) say(`${board.title} has every column that is needed.`);
  else say(`${options.dryRun ? "Would add" : "Added"} to ${board.title}: ${listed(added, 20)}.`);
}

export async function analyze(url: string | undefined, options: { apply?: boolean; report?: boolean; json?: boolean }) {
  const at = here();
  const board = await boardHere(at, url);
  const found = placings(at, board);
  const missing = found.filter(isMissing);
  const describe = (it: Placing) => it.column ?? (it.wanted ? `missing: ${it.wanted}` : "left where it is");
  if (!options.json)
    say(
      `${board.title}\n${table([["STATUS", "EVENT", "COLUMN"], ...found.map((it) => [it.status, STAGES[it.status].event, describe(it)])])}`,
    );
  if (!options.report && !options.apply && missing.length > 0 && (options.json || !onTerminal()))
    throw new UserError("Some statuses have no column. Add them with --apply, or run this on a terminal to choose.");

  const chosen = new Map(found.map((it) => [it.status, it.column ?? it.wanted]));
  for (const placing of options.report || options.apply ? [] : missing) {
    const answer = await choose(board, placing);
    if (answer === null) return say("Nothing was changed.");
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
  if (options.json) sayJson({ url: board.address.url, events, missing: missing.map(({ wanted }) => wanted), added });
  else if (!options.report)
    say(
      `${added.length > 0 ? `Added ${listed(added, 20)}. ` : ""}Wrote ${WORKFLOW_FILE}, which is meant to be committed.`,
    );
}

/** A column's name, or none for a status that moves no card. Null if the person leaves. */
function choose({ columns }: Board, { status, wanted }: Placing): Promise<string | null> {
  say(`\n${status} has no column. ${columns.map((name, index) => `${index + 1} ${name}`).join(", ")}`);
  return askUntil(`Enter to add "${oneLine(wanted)}", a number to use that column, s to skip: `, (line) => {
    const word = line.toLowerCase();
    if (word === "q") return null;
    if (["", "a", "add"].includes(word)) return wanted;
    return /^s(kip)?$/.test(word) ? "" : columns[Number(word) - 1];
  });
}
