import { EXIT, UserError } from "../../core/errors.ts";
import { isClosed } from "../../core/task.ts";
import { count, listed, oneLine } from "../../core/text.ts";
import { draftOf } from "../../planning/drafts.ts";
import type { AnswerTo } from "../../planning/questions/index.ts";
import { analysisText, challengeText } from "../../planning/triz-report.ts";
import type { Revision } from "../../ports/format.ts";
import type { Client, Reply, Target } from "../client.ts";
import { tellNote } from "../client.ts";
import type { OpenBacklog } from "./backlog.ts";
import { openForPlanning } from "./backlog.ts";
import { type AskingOptions, projectToAsk, putQuestion } from "./inquire.ts";

const MAX_OPEN_TASKS = 200;
/** The finished tasks that are named to the agent, the latest first. */
const MAX_CLOSED_TASKS = 200;
const WIDEST = 110;

interface TrizOptions extends AskingOptions, Target {
  backlog?: string;
  /** How wide the text may be. */
  columns?: number;
  challenge?: boolean;
  apply?: boolean;
  yes?: boolean;
}

export async function triz(client: Client, { backlog: named, ...options }: TrizOptions): Promise<Reply> {
  const project = await projectToAsk(client, options, named);
  const backlog = await openForPlanning(client, project, named, options);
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
  const columns = Math.min(WIDEST, options.columns || WIDEST);

  if (options.challenge) {
    const { value, costUsd } = await putQuestion(client, project, { name: "challenge", ...inquiry });
    return { data: { ...value, backlog: path, cost_usd: costUsd }, text: challengeText(value, columns) };
  }
  const { value, costUsd } = await putQuestion(client, project, { name: "triz", ...inquiry });
  const data = { ...value, backlog: path, cost_usd: costUsd };
  const text = analysisText(value, columns);
  if (options.apply) return apply(client, backlog, value, { data, text }, options);
  const advice = "\nTo see those merges, splits and removals as a diff, add --apply.";
  return { data, text, advice: revisionsIn(value).length > 0 ? [advice] : [] };
}

function revisionsIn({ recommendations }: AnswerTo<"triz">) {
  return recommendations.flatMap(({ action, task_ids, tasks }): (Revision & { action: string })[] => {
    const ids = [...new Set(task_ids)];
    if (action === "remove") return ids.map((id) => ({ action, tasks: [id], drafts: [] }));
    return action === "merge" || action === "split" ? [{ action, tasks: ids, drafts: tasks.map(draftOf) }] : [];
  });
}

async function apply(
  client: Client,
  backlog: OpenBacklog,
  analysis: AnswerTo<"triz">,
  found: { data: object; text: string },
  { yes }: TrizOptions,
): Promise<Reply> {
  const possible: Revision[] = [];
  for (const { action, ...revision } of revisionsIn(analysis)) {
    try {
      if (possible.some(({ tasks }) => tasks.some((id) => revision.tasks.includes(id))))
        throw new UserError("another recommendation changes that task.");
      backlog.tryOut([...possible, revision]);
      possible.push(revision);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      tellNote(client, oneLine(`whilly cannot ${action} ${listed(revision.tasks)}: ${error.message}`));
    }
  }
  const diff = await backlog.diff(possible);
  const reply = (text: string, applied: boolean) => ({ text, data: { ...found.data, diff, applied } });
  if (!diff) return reply(`${found.text}\n\nThere is no merge, split or removal to make.`, false);
  const shown = `${found.text}\n\n${diff}\n\n`;
  const changes = `${count(possible.length, "change")} to ${backlog.path}`;
  if (!yes && !client.prompt)
    return {
      ...reply(`${shown}Nothing was changed. To make those changes, add --yes.`, false),
      exitCode: EXIT.waiting,
    };
  if (!yes) client.tell(shown.slice(0, -1));
  if (!yes && !(await client.prompt?.agreesTo(`Make ${changes}?`))) return reply("Nothing was changed.", false);
  await backlog.revise(possible);
  return reply(`${yes ? shown : ""}Made ${changes}.`, true);
}
