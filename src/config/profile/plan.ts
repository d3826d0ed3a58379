import type { TaskSpec } from "../../core/task.ts";
import type { Profile } from "./index.ts";
import { commandsOf, type Stage } from "./schema.ts";
import { inWorkspace } from "./stages.ts";

const slug = (text: string): string => text.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
const numbered = (index: number, name: string): string =>
  `${`${index + 1}`.padStart(3, "0")}-${slug(name).toUpperCase()}`;

/** A backlog with a task for each of the profile's steps, under Python Whilly's ids. */
export function backlogOf(profile: Profile) {
  const steps = profile.plan;
  const ids = new Map(steps.map(({ id }, index) => [id, `CFG-${numbered(index, id)}`]));
  // A file that orders nothing is a chain.
  const isChain = steps.every(({ depends_on }) => depends_on.length === 0);
  const before = (step: Stage, index: number) =>
    isChain ? steps.slice(Math.max(0, index - 1), index).map(({ id }) => id) : step.depends_on;
  const tasks = steps.map((step, index) => ({
    id: ids.get(step.id),
    phase: step.type ?? "",
    priority: step.priority ?? "medium",
    description: [
      step.title ?? step.id,
      step.description,
      step.outputs.length > 0 && `It produces: ${step.outputs.join(", ")}`,
    ]
      .filter(Boolean)
      .join("\n"),
    status: "pending",
    dependencies: before(step, index).map((id) => ids.get(id)),
    acceptance_criteria: step.acceptance_criteria,
    test_steps: step.test_steps,
    checks: commandsOf(step).map((line) => inWorkspace(profile, line)),
    review: step.human_gate,
    prd_requirement: `Configured ${profile.type} pipeline step: ${step.id}`,
  }));
  const deliveries = profile.sinks
    .filter(({ type }) => type !== "jsonl" && type !== "dashboard")
    .map(({ type, config }, index) => ({
      id: `CFG-SINK-${numbered(index, String(config.stage_id ?? type))}`,
      description: `Deliver the work to the sink ${type}`,
      status: "pending",
      dependencies: [...ids.values()],
      agent: "human",
    }));
  return {
    plan_id: `config-${slug(profile.id).toLowerCase()}`,
    project: profile.name,
    tasks: [...tasks, ...deliveries],
  };
}

/** Such a task is one of the profile's stages, and so does not go through them all. */
export const isStepTask = ({ requirement }: TaskSpec): boolean => /^Configured \w+ pipeline step: /.test(requirement);
