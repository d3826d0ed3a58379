import { existsSync, statSync } from "node:fs";
import { basename, dirname, extname, relative, resolve } from "node:path";
import { orIfBadInput, UserError } from "../../core/errors.ts";
import { didYouMean } from "../../core/nearest.ts";
import type { Check } from "../../core/task.ts";
import { shellWord } from "../../core/text.ts";
import { packaged } from "../../system/package.ts";
import { readTextFile } from "../../system/text-file.ts";
import type { Given } from "../layers/given.ts";
import { isInside } from "../places.ts";
import { parseProfile } from "./file.ts";
import { idleKeysIn } from "./idle-keys.ts";
import { BUILT_IN, OTHER_NAMES, type ProfileFile, RUNNERS, type Stage } from "./schema.ts";
import { inOrder } from "./stages.ts";

/** What "done" means for a kind of project, with all that it inherits. */
export interface Profile {
  id: string;
  name: string;
  type: string;
  description: string;
  /** From the repository's root, itself first. A built-in one is no file of the user's. */
  files: string[];
  /** The folder in which its commands run. */
  workspace: string;
  agent: string | null;
  checks: Check[];
  guidance: string[];
  reviewPoints: string[];
  protected: string[];
  review: "land" | "pr" | "merge" | null;
  channel: string | null;
  /** What each task goes through, in order. */
  stages: Stage[];
  /** What `project-config plan` makes tasks of. */
  plan: Stage[];
  sources: NonNullable<ProfileFile["sources"]>;
  sinks: NonNullable<ProfileFile["sinks"]>;
  /** The keys in its files that nothing acts on, apart from those of its stages, sources and sinks. */
  idleKeys: string[];
}

/** What `generic` comes to, apart from its plan. Most runs use it, and need not read its file. */
export const NO_PROFILE: Profile = {
  id: "generic",
  name: "generic",
  type: "generic",
  description: "",
  files: [],
  workspace: ".",
  agent: null,
  checks: [],
  guidance: [],
  reviewPoints: [],
  protected: [],
  review: null,
  channel: null,
  stages: [],
  plan: [],
  sources: [],
  sinks: [],
  idleKeys: [],
};

export function builtInNamed(name: string): string | undefined {
  const word = name.toLowerCase().replaceAll("-", "_");
  return BUILT_IN.find((known) => known === word || known === OTHER_NAMES[word]);
}

/** `name` is a built-in profile, or a file. `heirs` are the files that extend it, the nearest last. */
export function loadProfile(root: string, name: string, heirs: string[] = []): Profile {
  const builtIn = builtInNamed(name);
  const path = builtIn ? packaged("profiles", `${builtIn}.yaml`) : resolve(root, dirname(heirs.at(-1) ?? "."), name);
  const file = builtIn ?? relative(root, path);
  const where = heirs.length > 0 ? `${heirs.at(-1)}: extends` : "profile";
  if (!statSync(path, { throwIfNoEntry: false })?.isFile())
    throw new UserError(
      `${where}: there is no profile or file "${name}".${didYouMean(name, [...BUILT_IN])} Built in: ${BUILT_IN.join(", ")}.`,
    );
  if (heirs.includes(file)) throw new UserError(`${where} goes in a circle: ${[...heirs, file].join(" → ")}.`);

  const own = parseProfile(readTextFile(path, file).text, file);
  const type = own.project_type ?? own.project?.project_type;
  const usual = () => (builtIn ? NO_PROFILE : kindOf(root, type));
  const parent = own.extends ? loadProfile(root, own.extends, [...heirs, file]) : usual();
  const workspace = own.project?.workspace ? relative(root, resolve(root, own.project.workspace)) : parent.workspace;
  const isOutside = !isInside(root, resolve(root, workspace));
  if (!isOutside && !existsSync(resolve(root, workspace)))
    throw new UserError(`${file}: project.workspace: there is no folder ${workspace}. Correct it, or make it.`);
  const id = own.project?.id ?? own.name ?? own.project?.name ?? basename(file, extname(file));
  const runner = own.default_runner ?? own.project?.default_runner;
  const checks = [...(own.verification?.commands ?? []), ...own.verification_commands].map(
    ({ name, command, required, source }): Check => ({
      name,
      command: command.replaceAll("{profile_dir}", () => shellWord(dirname(path))),
      source,
      ...(!required && { optional: true }),
    }),
  );
  const stages = gated(inOrder(own.pipeline?.stages ?? parent.stages), own);
  const plan = own.plan ?? (own.pipeline ? stages : parent.plan);
  return {
    id,
    name: own.name ?? own.project?.name ?? id,
    type: type ?? parent.type,
    description: own.description ?? own.project?.description ?? "",
    files: [...(builtIn ? [] : [file]), ...parent.files],
    // Python Whilly's is often a path on the machine that it ran on.
    workspace: workspace && !isOutside ? workspace : ".",
    agent: RUNNERS[runner ?? ""] ?? parent.agent,
    // One with the name of an inherited check takes its place.
    checks: [...new Map([...parent.checks, ...checks].map((check) => [check.name, check])).values()],
    guidance: [...parent.guidance, ...own.guidance],
    reviewPoints: [...parent.reviewPoints, ...own.review_points, ...[own.human_loop?.instructions || []].flat()],
    protected: [...parent.protected, ...own.protected],
    review: reviewOf(own, stages, parent.review),
    channel: own.human_loop?.approval_channel ?? parent.channel,
    stages,
    plan: gated(inOrder(plan), own),
    sources: own.sources ?? parent.sources,
    sinks: own.sinks ?? parent.sinks,
    idleKeys: [
      ...parent.idleKeys,
      ...idleKeysIn(own, [...stages, ...plan]),
      ...(isOutside ? ["project.workspace outside the repository"] : []),
    ],
  };
}

/** A type brings its advice and its plan. Only `extends` brings checks, which could fail on a project that is unlike it. */
function kindOf(root: string, type = "generic"): Profile {
  const { guidance, reviewPoints, plan } = loadProfile(root, type);
  return { ...NO_PROFILE, guidance, reviewPoints, plan };
}

/** Every way to ask for a person comes to `human_gate`. */
const gated = (stages: Stage[], { human_loop: loop }: ProfileFile): Stage[] =>
  stages.map((stage) => {
    const isReview = stage.type?.toLowerCase() === "human_review" && stage.required;
    const isGate = stage.human_gate || isReview || Boolean(loop?.required_steps.includes(stage.id));
    return { ...stage, human_gate: isGate && loop?.enabled !== false };
  });

function reviewOf(own: ProfileFile, stages: Stage[], inherited: Profile["review"]): Profile["review"] {
  const asked = own.human_review;
  if (asked?.required_before_done) return "land";
  if (asked?.required_before_pr) return "pr";
  if (asked?.required_before_merge) return "merge";
  if (asked?.required_before_done === false || own.human_loop?.enabled === false) return null;
  return stages.some(({ human_gate }) => human_gate) ? "land" : inherited;
}

export const profileFor = (root: string, name: string): Profile =>
  builtInNamed(name) === "generic" ? NO_PROFILE : loadProfile(root, name);

const SINK_SETTINGS: Record<string, (config: Record<string, unknown>) => object> = {
  github_pr: ({ draft, base }) => ({
    pr: "task",
    ...(typeof draft === "boolean" && { pr_draft: draft }),
    ...(typeof base === "string" && base && { mr_target: base }),
  }),
  github_issue_comment: () => ({ github_add_comments: true }),
  jira_comment: () => ({ jira_enabled: true, jira_add_comments: true }),
};

/** The settings that a profile gives. A fault in it is for a run to report, and must keep nobody from stopping one. */
export function fromProfile(root: string, name = "generic"): Given[] {
  const { agent, review, sinks } = orIfBadInput(() => profileFor(root, name), NO_PROFILE);
  const values: Record<string, unknown> = Object.assign(
    { ...(agent && { agent_backend: agent }), ...(review && { review: true, review_before: review }) },
    ...sinks.map(({ type, config }) => SINK_SETTINGS[type]?.(config)),
  );
  return Object.entries(values).map(([key, value]) => ({
    key: key as Given["key"],
    path: [],
    value,
    layer: "profile",
    origin: `the profile ${name}`,
  }));
}
