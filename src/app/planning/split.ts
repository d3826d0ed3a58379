import { UserError } from "../../core/errors.ts";
import { count, oneLine } from "../../core/text.ts";
import { readState } from "../../journal/reader.ts";
import { draftOf } from "../../planning/drafts.ts";
import { table } from "../../terminal/table.ts";
import type { Client, Reply, TaskTarget } from "../client.ts";
import { howToGoOn } from "../command.ts";
import { openForPlanning } from "./backlog.ts";
import { type AskingOptions, projectToAsk, putQuestion } from "./inquire.ts";

export async function split(
  client: Client,
  {
    id,
    backlog: named,
    ...options
  }: AskingOptions & TaskTarget & { backlog?: string; dryRun?: boolean; note?: string },
): Promise<Reply> {
  const project = await projectToAsk(client, options, named);
  const backlog = await openForPlanning(client, project, named, options);
  const { path, plan } = backlog;
  const { spec, status } = backlog.loose(id);
  // Whether the file can hold parts at all is known before any is paid for.
  const trial = ["First", "Second"].map((title) => ({
    title,
    description: title,
    criteria: [],
    testSteps: [],
    keyFiles: [],
    after: [],
  }));
  backlog.tryOut([{ tasks: [id], drafts: trial }]);

  const notes = [
    "A person has asked for it to be split, so leave it whole only if it cannot be cut at all.",
    status === "failed" && `It has failed as one task: ${plan?.tasks.get(id)?.reason ?? "no reason was recorded"}`,
    options.note && `They say: ${options.note}`,
  ];
  const input = { task: spec, notes: notes.filter(Boolean).join("\n\n") };
  const { value, costUsd } = await putQuestion(client, project, {
    name: "split",
    input,
    about: path,
    fresh: options.fresh,
  });
  const revisions = value.parts.length > 0 ? [{ tasks: [id], drafts: value.parts.map(draftOf) }] : [];
  const diff = await backlog.diff(revisions);
  const [ids = []] = options.dryRun || !diff ? backlog.tryOut(revisions).ids : await backlog.revise(revisions);
  if (diff && ids.length === 0) throw new UserError(`${id} has left ${path} meanwhile, so nothing was changed.`);
  const parts = ids.map((part, index) => ({ id: part, title: value.parts[index]?.title ?? "" }));
  const data = {
    id,
    backlog: path,
    parts,
    reason: value.reason,
    diff,
    dry_run: Boolean(options.dryRun),
    cost_usd: costUsd,
  };
  if (!diff) return { data, text: `${id} stays whole. ${oneLine(value.reason)}` };
  if (options.dryRun)
    return { data, text: `${diff}\n\nNothing was changed. Without --dry-run, this same answer is used.` };
  return {
    data,
    text: `${id} is split into ${count(parts.length, "task")} in ${path}:\n${table(parts.map((it) => [it.id, it.title]))}`,
    advice: plan && howToGoOn({ root: project.root, state: readState(project.root) }, plan.plan),
  };
}
