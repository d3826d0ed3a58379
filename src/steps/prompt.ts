import type { StepContext } from "../api/step.ts";
import type { Workspace } from "../api/workspace.ts";
import { fill, plain, shorten } from "../core/text.ts";

const MAX_REPORT_CHARS = 3000;

/** The whole task, for an agent that knows nothing of it. */
export function brief({ task, checks, dependencies, template }: StepContext, workspace: Workspace): string {
  const reports = dependencies.map(({ task: { id, title }, message }) => {
    const said = shorten(plain(message).trim(), MAX_REPORT_CHARS);
    return `${id} (${title})${said && `: ${said}`}`;
  });
  const details = [
    section("Acceptance criteria", task.criteria),
    section("How to test it", task.testSteps),
    section("Key files", task.keyFiles),
    section("Requirement", task.requirement ? [task.requirement] : []),
    section("Background to read", workspace.specFiles),
    section("Tasks that yours builds on, and what they reported", reports),
  ];
  const judged =
    checks.length > 0
      ? "whilly runs these checks in your worktree, and your work lands only if all of them pass. " +
        `Run them yourself before you report.\n\n${bullets(checks.map(({ command }) => command))}`
      : "No checks are configured, so your work lands as you leave it. Test it yourself before you report.";
  return fill(template("task"), {
    id: task.id,
    description: [task.description, ...details].filter(Boolean).join("\n\n"),
    worktree: workspace.path,
    branch: workspace.branch ?? "",
    port: workspace.env().WHILLY_PORT ?? "",
    checks: judged,
  }).trim();
}

/** Why the work has come back; null on the first round. */
export function feedback({ task, previous, template }: StepContext): string | null {
  const failure = previous?.output ?? previous?.summary;
  return failure ? fill(template("feedback"), { id: task.id, failure }).trim() : null;
}

const section = (heading: string, items: string[]) => (items.length > 0 ? `## ${heading}\n\n${bullets(items)}` : "");

const bullets = (items: string[]) => items.map((item) => `- ${item.replaceAll("\n", "\n  ")}`).join("\n");
