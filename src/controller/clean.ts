import type { Job } from "../api/job.ts";
import { ownedBy, tasksOf } from "../core/queries.ts";
import type { Outcome } from "./commands.ts";
import type { Parts } from "./parts.ts";

export async function clean(parts: Parts, _job: Job, _options: { dryRun: boolean }): Promise<Outcome> {
  const { state } = parts.journal;
  const kept = [...state.plans.values()].flatMap(tasksOf).flatMap((task) => ownedBy(state.workspaces, task));
  return { text: kept.map(({ path }) => `Kept ${path}`).join("\n") };
}
