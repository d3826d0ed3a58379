import { existsSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { builtInNamed, loadProfile, type Profile } from "../config/profile/index.ts";
import { backlogOf } from "../config/profile/plan.ts";
import { BUILT_IN, commandsOf } from "../config/profile/schema.ts";
import { pipelineOf, unmetIn } from "../config/profile/stages.ts";
import { loadSettings } from "../config/settings.ts";
import { messageOf, UserError } from "../core/errors.ts";
import { count, shellWord } from "../core/text.ts";
import { rootOrHere } from "../git/discover.ts";
import { compilePipeline } from "../pipeline/index.ts";
import { builtInSteps } from "../steps/index.ts";
import { withFolder } from "../system/disk.ts";
import { indented, jsonText } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import type { Client, Reply } from "./client.ts";

/** A file is typed from the current folder. With no name, the settings choose. */
function chosen(client: Client, typed: string | undefined): { root: string; name: string } {
  const root = rootOrHere(client.folder);
  if (typed === undefined) return { root, name: loadSettings(root, {}).settings.profile };
  return { root, name: !builtInNamed(typed) && existsSync(typed) ? relative(root, resolve(typed)) : typed };
}

export function profiles(client: Client): Reply {
  const { root, name } = chosen(client, undefined);
  const used = builtInNamed(name) ?? name;
  const all = [...new Set([...BUILT_IN, used])].map((each) => ({
    name: each,
    built_in: builtInNamed(each) !== undefined,
    in_use: each === used,
    description: loadProfile(root, each).description,
  }));
  return {
    data: { profiles: all },
    text: table(all.map((each) => [each.name + (each.in_use ? " (in use)" : ""), each.description])),
  };
}

export function showProfile(client: Client, typed: string | undefined): Reply {
  const { root, name } = chosen(client, typed);
  const profile = loadProfile(root, name);
  return { data: profileJson(profile), text: profileText(profile) };
}

/** It compiles the stages too, as a run would. */
export function validateProfile(client: Client, typed: string | undefined): Reply {
  const { root, name } = chosen(client, typed);
  const profile = loadProfile(root, name);
  const stages = pipelineOf(profile);
  if (stages) compilePipeline(stages, { root, steps: builtInSteps, attempts: 1, canFork: true, requireAgent() {} });
  const unmet = unmetIn(profile);
  return {
    data: { valid: true, error: null, id: profile.id, type: profile.type, no_effect: unmet },
    text: `${name} is valid: ${count(profile.checks.length, "check")}, ${count(profile.stages.length, "stage")}, ${reviewText(profile)}.`,
    notes: unmet.length > 0 ? [`these have no effect in this version: ${unmet.join(", ")}.`] : [],
  };
}

export function profileBacklog(
  client: Client,
  typed: string | undefined,
  { out, force }: { out?: string; force?: boolean },
): Reply {
  const { root, name } = chosen(client, typed);
  const backlog = backlogOf(loadProfile(root, name));
  if (out === undefined) return { data: backlog, text: jsonText(backlog) };
  try {
    writeFileSync(withFolder(resolve(out)), `${JSON.stringify(backlog, null, 2)}\n`, { flag: force ? "w" : "wx" });
  } catch (error) {
    const exists = (error as NodeJS.ErrnoException).code === "EEXIST";
    throw new UserError(
      exists
        ? `${out} exists, and may hold statuses. Name another file, or replace it with --force.`
        : `${out} cannot be written (${messageOf(error)}). Name another file.`,
    );
  }
  return { text: `Wrote ${count(backlog.tasks.length, "task")} to ${out}. To run them: whilly run ${shellWord(out)}` };
}

const REVIEWS = { land: "a task lands", pr: "a pull request", merge: "the merge" };
const reviewText = ({ review }: Profile): string => (review ? `review before ${REVIEWS[review]}` : "no review");

const profileJson = (profile: Profile) => ({
  id: profile.id,
  name: profile.name,
  type: profile.type,
  description: profile.description,
  files: profile.files,
  workspace: profile.workspace,
  agent: profile.agent,
  review: profile.review,
  checks: profile.checks.map(({ name, command, source, optional }) => ({ name, command, source, required: !optional })),
  stages: profile.stages.map((stage) => {
    const { id, type = null, required, human_gate } = stage;
    return { id, type, required, human_gate, commands: commandsOf(stage) };
  }),
  protected: profile.protected,
  guidance: profile.guidance,
  review_points: profile.reviewPoints,
  no_effect: unmetIn(profile),
});

function profileText(profile: Profile): string {
  const { id, type, description, files, workspace, agent, checks, stages } = profile;
  const bullets = (items: string[]) => items.map((item) => `- ${item}`).join("\n");
  const parts = {
    Checks: table(checks.map(({ name, optional, command }) => [name, optional ? "optional" : "required", command])),
    Stages: table(
      stages.map((stage) => [
        stage.id,
        [stage.type, !stage.required && "optional", stage.human_gate && "a person approves"].filter(Boolean).join(", "),
      ]),
    ),
    Protected: bullets(profile.protected),
    "Guidance for agents": bullets(profile.guidance),
    "Review points": bullets(profile.reviewPoints),
    "With no effect in this version": bullets(unmetIn(profile)),
  };
  const facts = [
    `type ${type}`,
    reviewText(profile),
    agent && `agent ${agent}`,
    workspace !== "." && `in ${workspace}`,
  ];
  return [
    [`${id} (${files.join(", extends ") || "built in"}): ${facts.filter(Boolean).join(", ")}`, description]
      .join("\n")
      .trim(),
    ...Object.entries(parts).flatMap(([title, text]) => (text ? `${title}\n${indented(text)}` : [])),
  ].join("\n\n");
}
