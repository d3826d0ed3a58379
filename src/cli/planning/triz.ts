import { EXIT, UserError } from "../../core/errors.ts";
import { isClosed } from "../../core/task.ts";
import { count, listed, oneLine } from "../../core/text.ts";
import { draftOf } from "../../planning/drafts.ts";
import type { AnswerTo } from "../../planning/questions/index.ts";
import { analysisText, challengeText } from "../../planning/triz-report.ts";
import type { Revision } from "../../ports/format.ts";
import type { PlanOption } from "../../project/arguments.ts";
import { note, onTerminal, say, sayJson, warn } from "../../terminal/output.ts";
import { agreesTo } from "../question.ts";
import { type OpenBacklog, openBacklog } from "./backlog.ts";
import { type AskingOptions, inquire, projectToAsk } from "./inquire.ts";

const MAX_OPEN_TASKS = 200;
/** The finished tasks that are named to the agent, the latest first. */
const MAX_CLOSED_TASKS = 200;
const WIDEST = 110;

interface TrizOptions extends AskingOptions, PlanOption {
  challenge?: boolean;
  apply?: boolean;
  yes?: boolean;
}

export async function triz(named: string | undefined, options: TrizOptions): Promise<void> {
  const project = await projectToAsk(options, named);
  const backlog = await openBacklog(project, named, options);
  const { path } = backlog;
  const all = backlog.tasks.flatMap(({ spec, status, leftOut }) => (leftOut === "only" ? [] : { ...spec, status }));
  const open = all.filter(({ status }) => !isClosed(status));
  if (open.length === 0) throw new UserError(`${path} has no open task, so there is nothing to analyse.`);
  if (open.length > MAX_OPEN_TASKS)
    throw new UserError(
      `${path} has ${open.length} open tasks, and the limit is ${MAX_OPEN_TASKS}. Choose some with --only.`,
    );
  const tasks = [...all.filter(({ status }) => isClosed(status)).slice(-MAX_CLOSED_TASKS), ...open];
  const inquiry = { input: { tasks }, about: path, fresh: options.fresh };
  const columns = Math.min(WIDEST, process.stdout.columns || Number(process.env.COLUMNS) || WIDEST);

  if (options.challenge) {
    const { value, costUsd } = await inquire(project, { name: "challenge", ...inquiry });
    return options.json ? sayJson({ ...value, backlog: path, cost_usd: costUsd }) : say(challengeText(value, columns));
  }
  const { value, costUsd } = await inquire(project, { name: "triz", ...inquiry });
  if (!options.json) say(analysisText(value, columns));
  const applied = options.apply ? await apply(backlog, value, options) : null;
  if (options.json) sayJson({ ...value, backlog: path, cost_usd: costUsd, ...applied });
  else if (!applied && revisionsIn(value).length > 0)
    say("\nTo see those merges, splits and removals as a diff, add --apply.");
}

function revisionsIn({ recommendations }: AnswerTo<"triz">) {
  return recommendations.flatMap(({ action, task_ids, tasks }): (Revision & { action: string })[] => {
    const ids = [...new Set(task_ids)];
    if (action === "remove") return ids.map((id) => ({ action, tasks: [id], drafts: [] }));
    return action === "merge" || action === "split" ? [{ action, tasks: ids, drafts: tasks.map(draftOf) }] : [];
  });
}

async function apply(backlog: OpenBacklog, analysis: AnswerTo<"triz">, { json, yes }: TrizOptions) {
  const possible: Revision[] = [];
  for (const { action, ...revision } of revisionsIn(analysis)) {
    try {
      if (possible.some(({ tasks }) => tasks.some((id) => revision.tasks.includes(id))))
        throw new UserError("another recommendation changes that task.");
      backlog.tryOut([...possible, revision]);
      possible.push(revision);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      note(oneLine(`whilly cannot ${action} ${listed(revision.tasks)}: ${error.message}`));
    }
  }
  const diff = await backlog.diff(possible);
  const tell = json ? warn : say;
  tell(diff ? `\n${diff}\n` : "\nThere is no merge, split or removal to make.");
  const changes = `${count(possible.length, "change")} to ${backlog.path}`;
  const asks = Boolean(diff) && !yes && onTerminal() && !json;
  const isAgreed = Boolean(diff) && (yes || (asks && (await agreesTo(`Make ${changes}?`))));
  if (isAgreed) await backlog.revise(possible);
  if (diff)
    tell(isAgreed ? `Made ${changes}.` : `Nothing was changed.${asks ? "" : " To make those changes, add --yes."}`);
  if (diff && !isAgreed && !asks) process.exitCode = EXIT.waiting;
  return { diff, applied: Boolean(isAgreed) };
}
