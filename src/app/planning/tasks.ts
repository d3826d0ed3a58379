import { readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { asTyped } from "../../config/places.ts";
import { UserError } from "../../core/errors.ts";
import { waves } from "../../core/graph.ts";
import { count, listed, oneLine } from "../../core/text.ts";
import { requirementsIn } from "../../planning/requirements.ts";
import type { Project } from "../../project/project.ts";
import { readTextFile } from "../../system/text-file.ts";
import { table } from "../../terminal/table.ts";
import type { Client } from "../client.ts";
import { tellNote } from "../client.ts";
import { requireFree, tasksFile, writeNew } from "./files.ts";
import { type AskingOptions, NoAnswer, projectToAsk, putQuestion } from "./inquire.ts";

const MAX_CHARS = 200_000;

interface TasksOptions extends AskingOptions {
  out?: string | undefined;
}

/** Gives each backlog as soon as it is written. */
export async function* tasks(client: Client, prds: string[], options: TasksOptions) {
  if (options.out && prds.length > 1) throw new UserError("--out names one backlog. Give one PRD with it.");
  const project = await projectToAsk(client, options);
  for (const named of prds) {
    requireBrief(readTextFile(resolve(named), named).text, named);
    requireFree(project.root, outputFor(project, named, options));
  }
  for (const named of prds) yield await deriveTasks(client, project, resolve(named), options);
}

export function requireBrief(text: string, name: string): void {
  if (!text.trim()) throw new UserError(`${name} is empty. Say in it what should be built.`);
  if (text.length > MAX_CHARS)
    throw new UserError(`${name} is over the limit of ${MAX_CHARS.toLocaleString("en")} characters. Split it.`);
}

const outputFor = ({ root }: Project, prd: string, { out }: TasksOptions): string =>
  out ? resolve(out) : tasksFile(root, prd);

export async function deriveTasks(client: Client, project: Project, file: string, options: TasksOptions) {
  const { root, policy } = project;
  const wanted = outputFor(project, file, options);
  const prd = readTextFile(file, relative(".", file)).text.replace(/\r\n?/g, "\n");
  const input = { prd, checks: policy().checks.map(({ command }) => command) };
  const inquiry = { name: "tasks" as const, input, about: relative(root, wanted), fresh: options.fresh };
  const { value, costUsd } = await putQuestion(client, project, inquiry).catch((error: unknown) => {
    if (!(error instanceof NoAnswer) || !error.kept) throw error;
    const copy = writeNew(wanted.replace(/(\.json)?$/i, ".raw.txt"), readFileSync(error.kept, "utf8"));
    throw new NoAnswer(
      error.message.replace(relative(".", error.kept), () => relative(".", copy)),
      error.exitCode,
    );
  });

  const plan = {
    project: value.project || undefined,
    prd_file: relative(root, file),
    created_at: new Date().toISOString(),
    tasks: value.tasks.map((task) => ({ ...task, status: "pending" })),
  };
  const path = writeNew(wanted, `${JSON.stringify(plan, null, 2)}\n`);
  const waveOf = waves(value.tasks);
  const rows = value.tasks.map(({ id, description, dependencies, prd_requirement }) => [
    ...[`${waveOf.get(id)}`, id, description.split("\n", 1)[0] ?? ""],
    ...[listed(dependencies, 4), prd_requirement],
  ]);
  const text = `${table([["WAVE", "ID", "TITLE", "AFTER", "MEETS"], ...rows])}\nWrote ${count(rows.length, "task")} to ${asTyped(root, path)}.`;
  for (const { requirement, reason } of value.left_out)
    tellNote(client, oneLine(`${requirement} has no task: ${reason}`));
  if (requirementsIn(prd).length === 0)
    tellNote(client, "the PRD numbers no requirement, as in F1.1, so whilly could not check that all are covered.");
  return {
    text,
    data: { backlog: relative(root, path), tasks: plan.tasks, left_out: value.left_out, cost_usd: costUsd },
  };
}
