import { relative, resolve } from "node:path";
import { UserError } from "../../core/errors.ts";
import { count } from "../../core/text.ts";
import { untrusted } from "../../core/untrusted.ts";
import { requirementsIn } from "../../planning/requirements.ts";
import { asTyped } from "../../project/arguments.ts";
import type { Project } from "../../project/project.ts";
import { readTextFile } from "../../system/text-file.ts";
import { say, sayJson, warn } from "../../terminal/output.ts";
import { textOf } from "../input.ts";
import { prdFile, requireFree, slugOf, tasksFile, writeNew } from "./files.ts";
import { type AskingOptions, inquire, projectToAsk } from "./inquire.ts";
import { deriveTasks, requireBrief, whatFollows } from "./tasks.ts";
import { holdInterview } from "./wizard.ts";

interface PrdOptions extends AskingOptions {
  from?: string;
  slug?: string;
  out?: string;
  tasks?: boolean;
}

export async function prd(words: string[], options: PrdOptions): Promise<void> {
  const idea = await ideaOf(words, options);
  const project = await projectToAsk(options);
  const { root } = project;
  const pathFor = (title: string) =>
    options.out ? resolve(options.out) : prdFile(root, slugOf(options.slug ?? title));
  const derives = Boolean(options.tasks || options.go);
  // An interview is named by its outcome, unless the person has named it.
  const known = idea || options.out || options.slug ? pathFor(idea?.title ?? "") : null;
  for (const path of known ? [known, ...(derives ? [tasksFile(root, known)] : [])] : []) requireFree(root, path);

  const about = relative(root, tasksFile(root, known ?? pathFor("")));
  const { value: text, costUsd } = idea
    ? await inquire(project, { name: "prd", input: idea.input, about, fresh: options.fresh })
    : await holdInterview(project, { name: "interview", input: { topic: options.slug ?? "" }, about });
  const path = writeNew(known ?? pathFor(/^# (?:PRD\W+)?(.*)/i.exec(text)?.[1] ?? ""), text);
  const requirements = requirementsIn(text);
  (options.json || options.go ? warn : say)(
    `Wrote ${asTyped(root, path)}, with ${count(requirements.length, "requirement")}.`,
  );
  await goOn(project, path, { prd: relative(root, path), requirements, cost_usd: costUsd }, options);
}

async function goOn(project: Project, path: string, facts: object, options: PrdOptions): Promise<void> {
  const derived = (options.tasks || options.go) && (await deriveTasks(project, path, { ...options, out: undefined }));
  if (options.json) sayJson({ ...facts, plan: derived || null });
  if (derived) await whatFollows(project, [derived.backlog], options);
  else if (!options.json) say(`Read it and correct it. Then: whilly tasks ${asTyped(project.root, path)}`);
}

/** Null if there is none, which asks for the interview. */
async function ideaOf(words: string[], { from }: PrdOptions) {
  if (from && words.length > 0) throw new UserError("Give the idea in words or with --from, but not both.");
  if (!from && words.length === 0) return null;
  const text = from ? readTextFile(resolve(from), from).text : await textOf(words, "idea");
  requireBrief(text, from ?? "The idea");
  const idea = from ? untrusted("a file that may hold other people's words", text.trim()) : text.trim();
  return { title: text.trim().split(/[\r\n]/, 1)[0] ?? "", input: { idea, isQuoted: Boolean(from) } };
}
