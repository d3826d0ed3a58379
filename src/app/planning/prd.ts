import { relative, resolve } from "node:path";
import { asTyped } from "../../config/places.ts";
import { UserError } from "../../core/errors.ts";
import { count } from "../../core/text.ts";
import { untrusted } from "../../core/untrusted.ts";
import { requirementsIn } from "../../planning/requirements.ts";
import { readTextFile } from "../../system/text-file.ts";
import type { Client } from "../client.ts";
import { prdFile, requireFree, slugOf, tasksFile, writeNew } from "./files.ts";
import { type AskingOptions, projectToAsk, putQuestion } from "./inquire.ts";
import { deriveTasks, requireBrief } from "./tasks.ts";
import { holdInterview } from "./wizard.ts";

export interface PrdOptions extends AskingOptions {
  from?: string;
  slug?: string;
  out?: string;
  tasks?: boolean;
}

/** With no idea, in words or in a file, the agent interviews the person. */
export async function prd(client: Client, words: string | null, options: PrdOptions) {
  const idea = ideaOf(words, options);
  const project = await projectToAsk(client, options);
  const { root } = project;
  const pathFor = (title: string) =>
    options.out ? resolve(options.out) : prdFile(root, slugOf(options.slug ?? title));
  const derives = Boolean(options.tasks || options.go);
  // An interview is named by its outcome, unless the person has named it.
  const known = idea || options.out || options.slug ? pathFor(idea?.title ?? "") : null;
  for (const path of known ? [known, ...(derives ? [tasksFile(root, known)] : [])] : []) requireFree(root, path);

  const about = relative(root, tasksFile(root, known ?? pathFor("")));
  const { value: text, costUsd } = idea
    ? await putQuestion(client, project, { name: "prd", input: idea.input, about, fresh: options.fresh })
    : await holdInterview(client, project, { name: "interview", input: { topic: options.slug ?? "" }, about });
  const path = writeNew(known ?? pathFor(/^# (?:PRD\W+)?(.*)/i.exec(text)?.[1] ?? ""), text);
  const requirements = requirementsIn(text);
  const wrote = `Wrote ${asTyped(root, path)}, with ${count(requirements.length, "requirement")}.`;
  const facts = { prd: relative(root, path), requirements, cost_usd: costUsd };
  const advice = [`Read it and correct it. Then: whilly tasks ${asTyped(root, path)}`];
  if (!derives) return { text: wrote, data: { ...facts, plan: null }, advice };
  const derived = await deriveTasks(client, project, path, { ...options, out: undefined }).catch((error) => {
    client.tell(wrote);
    throw error;
  });
  return { text: `${wrote}\n${derived.text}`, data: { ...facts, plan: derived.data } };
}

/** Null if there is none, which asks for the interview. */
function ideaOf(words: string | null, { from }: PrdOptions) {
  if (from && words) throw new UserError("Give the idea in words or with --from, but not both.");
  if (!from && !words) return null;
  const text = from ? readTextFile(resolve(from), from).text : (words ?? "");
  requireBrief(text, from ?? "The idea");
  const idea = from ? untrusted("a file that may hold other people's words", text.trim()) : text.trim();
  return { title: text.trim().split(/[\r\n]/, 1)[0] ?? "", input: { idea, isQuoted: Boolean(from) } };
}
