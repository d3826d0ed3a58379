import { didYouMean } from "../../core/nearest.ts";
import { holdsSecret, SECRET_NAME } from "../../core/secrets.ts";
import { dangerIn } from "../../guard/guard.ts";
import { isTable } from "../../system/json.ts";
import { commandsOf, notOneOf, type ProfileFile, STAGE_TYPES, type Stage } from "./schema.ts";
import { inOrder } from "./stages.ts";

/** A stage's `config` may hold anything else too, but not what looks like a slip for one of these. */
const CONFIG_KEYS = ["command", "commands", "prompt"];

export type Path = PropertyKey[];
export type Fault = [Path, string];

export function secretsIn(value: unknown, path: Path): Fault[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => secretsIn(item, [...path, index]));
  if (isTable(value)) return Object.entries(value).flatMap(([key, item]) => secretsIn(item, [...path, key]));
  if (typeof value !== "string") return [];
  const key = String(path.at(-1));
  const namesOne = /^(\$|env:|file:|keyring:|\s*$)/.test(value) || /_(env|ref|file|name|var)$/i.test(key);
  const isSecret = holdsSecret(value) || (SECRET_NAME.test(key) && !namesOne);
  return isSecret ? [[path, "holds a secret in plain text. Refer to it instead, as env:NAME"]] : [];
}

/** What the schema cannot see. */
export const faultsIn = (profile: ProfileFile): Fault[] => [
  ...identityFaults(profile),
  ...commandFaults(profile),
  ...stageFaults(profile.pipeline?.stages ?? [], ["pipeline", "stages"], profile),
  ...stageFaults(profile.plan ?? [], ["plan"], profile),
  ...reviewFaults(profile),
];

function identityFaults({ project, name, human_review, pipeline, extends: parent }: ProfileFile): Fault[] {
  const isSpecified =
    project?.id || project?.workspace || human_review || pipeline?.stages.some(({ title }) => title === undefined);
  if (parent || (!isSpecified && (name || project?.name))) return [];
  const example = "is missing. A profile starts as in project: { id: app, workspace: . }, or has a name or extends";
  return (["id", "workspace"] as const).flatMap((key): Fault[] =>
    project?.[key] ? [] : [[["project", key], example]],
  );
}

function unsafe(line: string, path: Path): Fault[] {
  const danger = dangerIn(line);
  return danger?.blocks ? [[path, `${danger.what} (${danger.rule}), which whilly refuses to run`]] : [];
}

function commandFaults({ verification, verification_commands }: ProfileFile): Fault[] {
  const all = [
    ...(verification?.commands ?? []).map((entry, index) => ({ ...entry, at: ["verification", "commands", index] })),
    ...verification_commands.map((entry, index) => ({ ...entry, at: ["verification_commands", index] })),
  ];
  return all.flatMap(({ name, command, source, at }, index): Fault[] => {
    if (all.findIndex((other) => other.name === name) < index)
      return [[[...at, "name"], `is "${name}" again. Rename it`]];
    if ((source === "ci") !== command.startsWith("ci://"))
      return [[[...at, "command"], 'should start with ci:// if, and only if, its source is "ci"']];
    return unsafe(command, [...at, "command"]);
  });
}

function stageFaults(stages: Stage[], path: Path, { repositories, extends: parent }: ProfileFile): Fault[] {
  const ids = stages.map(({ id }) => id);
  const roles = (repositories ?? []).flatMap(({ role }) => role ?? []);
  const faults = stages.flatMap((stage, index) => {
    const { id, type, title, repo_role: role } = stage;
    const found: Fault[] = commandsOf(stage).flatMap((line) => unsafe(line, [...path, index]));
    const fault = (key: string, message: string) => found.push([[...path, index, key], message]);
    const slip = Object.keys(stage.config).find((key) => !CONFIG_KEYS.includes(key) && didYouMean(key, CONFIG_KEYS));
    if (slip)
      fault("config", `has no "${slip}".${didYouMean(slip, CONFIG_KEYS)} whilly reads: ${CONFIG_KEYS.join(", ")}`);
    if (ids.indexOf(id) < index) fault("id", `is "${id}" again. Rename it`);
    // A step with a title is 4.x's, and its kind is any text.
    if (!title && !STAGE_TYPES.includes(type?.toLowerCase() ?? ""))
      fault("type", `${notOneOf(type ?? "", STAGE_TYPES)}. A step of any other kind needs a title`);
    for (const other of stage.depends_on.filter((other) => !ids.includes(other)))
      fault("depends_on", notOneOf(other, ids));
    if (role && !roles.includes(role) && (repositories || !parent))
      fault("repo_role", roles.length > 0 ? notOneOf(role, roles) : `is "${role}", but repositories gives no role`);
    return found;
  });
  const placed = inOrder(stages);
  const circle = ids.filter((id) => !placed.some((stage) => stage.id === id));
  return faults.length > 0 || circle.length === 0
    ? faults
    : [[path, `has a cycle among ${circle.join(", ")}. Take one out of a depends_on`]];
}

function reviewFaults({ human_review: review, human_loop: loop, pipeline }: ProfileFile): Fault[] {
  const stages = pipeline?.stages ?? [];
  const stage = stages.find(({ type }) => type?.toLowerCase() === "human_review");
  const isWanted = Object.values(review ?? {}).some(Boolean);
  const ids = stages.map(({ id }) => id);
  const faults: (Fault | false | undefined)[] = [
    stage?.required &&
      !isWanted &&
      review?.required_before_done === false && [
        ["human_review"],
        `requires no review, but the stage "${stage.id}" is a required one. Change one of them`,
      ],
    stage?.required === false &&
      isWanted && [["human_review"], `requires a review, but the stage "${stage.id}" is optional. Change one of them`],
    loop?.enabled === false &&
      (isWanted || loop.required_steps.length > 0) && [
        ["human_loop", "enabled"],
        "is false, but required_steps or human_review requires a review. Change one of them",
      ],
    ...(pipeline ? (loop?.required_steps ?? []) : []).map(
      (id): Fault | false => !ids.includes(id) && [["human_loop", "required_steps"], notOneOf(id, ids)],
    ),
  ];
  return faults.flatMap((fault) => (fault ? [fault] : []));
}
