import { shellWord } from "../../core/text.ts";
import type { OpenedFile } from "../../pipeline/files.ts";
import { idleKeysOfStage, idleSinks, idleSources } from "./idle-keys.ts";
import type { Profile } from "./index.ts";
import { commandsOf, STAGE_TYPES, type Stage } from "./schema.ts";

/** How often a gate can send its stage back. */
const MAX_RETURNS = 100;

type Node = Record<string, unknown>;

const typeOf = ({ type = "" }: Stage): string => type.toLowerCase();

/** The other known types stand for what whilly does around every task. */
const isWork = (stage: Stage): boolean => typeOf(stage) === "execute" || !STAGE_TYPES.includes(typeOf(stage));

/** The file's order, as far as `depends_on` allows. Those in a cycle, or behind one, are left out. */
export function inOrder(stages: Stage[]): Stage[] {
  const placed = new Map<string, Stage>();
  const isNext = ({ id, depends_on }: Stage) => !placed.has(id) && depends_on.every((other) => placed.has(other));
  for (let next = stages.find(isNext); next; next = stages.find(isNext)) placed.set(next.id, next);
  return [...placed.values()];
}

/** The gate after which no agent works. It is the review before landing, and no step of its own. */
export const lastGate = ({ stages }: Profile): Stage | undefined =>
  stages.slice(Math.max(0, stages.findLastIndex(isWork))).findLast(({ human_gate }) => human_gate);

export const inWorkspace = ({ workspace }: Profile, line: string): string =>
  workspace === "." ? line : `cd ${shellWord(workspace)} || exit\n${line}`;

/**
 * The stages as a pipeline file; null if there are none. Each stage of work is a loop with the commands that follow
 * it, so that a failure goes back to the agent that caused it.
 */
export function pipelineOf(profile: Profile): OpenedFile | null {
  const { stages } = profile;
  if (stages.length === 0) return null;
  const pipeline: Node[] = [];
  const taken = new Set<string>();
  const idFor = (name: string): string => {
    const id = name.replace(/[^\w-]+/g, "_").replace(/^(?![A-Za-z_])/, "_");
    return taken.has(id) ? idFor(`${id}_`) : taken.add(id) && id;
  };
  let steps = pipeline;
  let worker = "";
  const beginWork = (id: string, agent: Node, required = true) => {
    worker = id;
    steps = [required ? { id, agent } : { id, tap: [{ agent }] }];
    pipeline.push({ loop: { max: "attempts", do: steps } });
  };
  let verified = false;

  if (!stages.some(isWork)) beginWork(idFor("execute"), {});
  for (const [index, stage] of stages.entries()) {
    const add = (name: string, node: Node) => {
      const step = { id: idFor(name), ...node };
      steps.push(stage.required ? step : { tap: [step] });
    };
    if (isWork(stage)) beginWork(idFor(stage.id), agentFor(stage, stages.filter(isWork)), stage.required);
    for (const line of commandsOf(stage))
      steps.push({
        id: idFor(`${stage.id}-check`),
        "gate.shell": { run: literal(inWorkspace(profile, line)), required: stage.required },
      });
    if (typeOf(stage) === "verify") add(stage.id, { verify: {} });
    verified = (typeOf(stage) === "verify" && stage.required) || (verified && !isWork(stage));
    if (stage.human_gate && stages.slice(index + 1).some(isWork)) {
      const what = literal(`The stage "${stage.title ?? stage.id}" is over. May the next one begin?`);
      const wires = worker ? { rejected: { to: worker, max: MAX_RETURNS } } : {};
      steps.push({ id: idFor(`${stage.id}-review`), "human.approve": { what }, wires });
    }
  }
  steps.push(...(verified ? [] : [{ verify: {} }]), { land: {} });
  return { file: profile.files[0] ?? profile.id, text: JSON.stringify({ pipeline }) };
}

function agentFor(
  { id, title, description, config, acceptance_criteria, test_steps, outputs }: Stage,
  all: Stage[],
): Node {
  const bullets = (heading: string, items: string[]) =>
    items.length > 0 && `${heading}\n${items.map((item) => `- ${item}`).join("\n")}`;
  const parts = [
    all.length > 1 &&
      `The work has these stages: ${all.map((stage) => stage.title ?? stage.id).join(", ")}. Do only this one.`,
    (title || all.length > 1) && `This stage: ${title ?? id}`,
    description,
    config.prompt,
    bullets("It is done when:", acceptance_criteria),
    bullets("To test it:", test_steps),
    bullets("It produces:", outputs),
  ].filter(Boolean);
  return parts.length > 0 ? { prompt: literal(parts.join("\n\n")) } : {};
}

/** A profile has no expressions. */
const literal = (text: string): string => text.replaceAll("{{", '{{"{{"}}');

/** The ids of the stages for which there is no step. */
export const idleStages = ({ stages }: Profile, byPull: boolean): string[] =>
  stages
    .filter(
      (stage) => (typeOf(stage) === "pr" && !byPull) || (typeOf(stage) === "gate" && commandsOf(stage).length === 0),
    )
    .map(({ id }) => id);

/** What the profile asks for and whilly will not do. */
export function unmetIn(profile: Profile, byPull = profile.sinks.some(({ type }) => type === "github_pr")): string[] {
  const { idleKeys, checks, stages, plan } = profile;
  const unmet = [
    ...idleKeys,
    ...checks.flatMap(({ name, source }) => (source === "ci" && !byPull ? `the CI check ${name}` : [])),
    ...idleStages(profile, byPull).map((id) => `the stage ${id}`),
    ...idleSources(profile),
    ...idleSinks(profile, byPull),
    ...stages.flatMap((stage) => idleKeysOfStage(stage, isWork(stage))),
    // A task that is made of a plan's step gets no `config.prompt`.
    ...plan.flatMap((step) => (stages.some(({ id }) => id === step.id) ? [] : idleKeysOfStage(step, false))),
  ];
  return [...new Set(unmet)];
}
