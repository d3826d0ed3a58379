import type { ListedTask } from "../core/backlog-edits.ts";
import { orIfBadInput, UserError } from "../core/errors.ts";
import { stepsIn } from "../core/pipeline.ts";
import type { PlanState } from "../core/state.ts";
import { lacksOf, remarkOnLacks } from "../planning/rules.ts";
import type { Project } from "./project.ts";

/** What the free rules find in each task that the gate has yet to see. A person's task costs nothing, and is spared. */
export function lacksIn({ policy, agents, settings }: Project, plan: PlanState | undefined, tasks: ListedTask[]) {
  const hasChecks = policy().checks.length > 0;
  const isPerson = (name: string) => orIfBadInput(() => agents(name).type === "person", false);
  return tasks
    .filter(({ spec, status, leftOut }) => {
      const task = plan?.tasks.get(spec.id);
      const isSettled = task && task.clarifications.length + task.commits.length > 0;
      return status === "pending" && !leftOut && !isSettled && !isPerson(spec.agent ?? settings.agent_backend);
    })
    .map(({ spec }) => ({ id: spec.id, lacks: lacksOf(spec, { hasChecks }) }));
}

/** Returns what is worth a note before a run, and throws if the pipeline could prove nothing. */
export function checkReadiness(project: Project, plan: PlanState | undefined, tasks: ListedTask[]): string[] {
  const { settings, pipeline, pipelineFile, registry, policy } = project;
  const hasChecks = policy().checks.length > 0;
  if (!hasChecks && stepsIn(pipeline().root).some(({ kind }) => registry.steps.get(kind)?.needsChecks))
    throw new UserError(
      `${pipelineFile} proves its work with your tests. Add them to whilly.toml: checks = ["npm test"]`,
    );
  if (settings.gate === "off") return [];
  const skips = settings.gate !== "warn";
  // That there are no checks has a note of its own.
  const found = lacksIn(project, plan, tasks).map(({ id, lacks }) => ({
    id,
    lacks: skips ? lacks : lacks.filter((lack) => lack !== "test_steps"),
  }));
  return [remarkOnLacks(found, { skips }) ?? []].flat();
}
