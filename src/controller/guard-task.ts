import { denyPatternsOf } from "../config/policy.ts";
import type { TaskState } from "../core/state.ts";
import { oneLine, shorten } from "../core/text.ts";
import { dangerIn, tripped } from "../guard/guard.ts";
import { dangerInProse, type ProseDanger } from "../guard/prose.ts";
import type { Job } from "../ports/job.ts";
import type { Uses } from "./context.ts";

/** Why no agent may be given this task; null if one may. A person may be asked to run anything. */
export function guardTask(
  { settings, world }: Uses<"settings" | "world">,
  job: Job,
  { spec, execution }: TaskState,
): string | null {
  const patterns = denyPatternsOf(settings);
  const texts = [spec.description, ...spec.criteria, ...spec.testSteps, ...(spec.items ?? []).map(({ text }) => text)];
  const findings: ProseDanger[] = [
    ...(execution?.byPerson ? [] : texts).flatMap((text) => dangerInProse(text, patterns) ?? []),
    ...spec.checks.flatMap((command) => {
      const danger = dangerIn(command, patterns);
      return danger?.blocks ? [{ danger, command }] : [];
    }),
  ];
  const found = findings.find(({ danger }) => danger.blocks) ?? findings[0];
  if (!found) return null;
  const { danger } = found;
  const command = world.redact(found.command);
  job.record(tripped(danger, command, "task"));
  const fix = 'Reword the task, or give it to a person with "agent": "human"';
  return danger.blocks
    ? `it asks for \`${shorten(oneLine(command), 80)}\`, which ${danger.what} (${danger.rule}). ${fix}`
    : null;
}
