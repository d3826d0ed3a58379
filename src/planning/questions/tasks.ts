import * as z from "zod";
import { graphFault } from "../../core/graph.ts";
import { bullets, fenced, listed } from "../../core/text.ts";
import { inJson, oneOf, taskId, words, wordsList } from "../answering.ts";
import { isPartOf, requirementsIn, requirementsNamed } from "../requirements.ts";

const MAX_TASKS = 200;

/** A backlog for a PRD. It has no key that could name a command, a check or an agent. */
export function tasks({ prd, checks }: { prd: string; checks: string[] }) {
  const stated = requirementsIn(prd);
  const task = z.object({
    id: z
      .string()
      .regex(/^[A-Za-z\d][\w.-]{0,40}$/)
      .describe("TASK-001, TASK-002…"),
    phase: taskId().default("1").describe("The PRD's phase"),
    category: oneOf("functional", "test", "docs", "infra", "refactor").default("functional"),
    priority: oneOf("critical", "high", "medium", "low").default("medium"),
    description: words("A title on the first line; then all that an agent needs").min(20),
    dependencies: wordsList("The ids of the tasks that must have landed first"),
    key_files: wordsList("The files that it will change"),
    acceptance_criteria: z.array(words("Something that can be observed")).min(1),
    test_steps: wordsList("How to see that it works"),
    prd_requirement: z
      .preprocess((value) => (Array.isArray(value) ? value.join(", ") : value), z.string())
      .default("")
      .describe("The requirements that it meets, such as F1.1, F1.2"),
  });
  const answer = z.object({
    project: z.string().trim().default("").describe("A short name"),
    tasks: z.array(task).min(1).max(MAX_TASKS),
    left_out: z
      .array(z.object({ requirement: words("Its number"), reason: words("Such as where the code meets it already") }))
      .default([])
      .describe("Requirements that need no task"),
  });
  return {
    name: "tasks",
    doing: "deriving the tasks",
    values: {
      prd: fenced(prd),
      checks:
        checks.length > 0 ? `These must pass after every task:\n\n${bullets(checks)}` : "No checks are set up yet.",
    },
    ...inJson(answer, ({ tasks: derived, left_out }) => {
      const named = requirementsNamed(
        [...derived.map((it) => it.prd_requirement), ...left_out.map((it) => it.requirement)].join(" "),
      );
      const uncovered = stated.filter((id) => !named.some((other) => isPartOf(id, other)));
      const invented = stated.length > 0 ? named.filter((id) => !stated.some((other) => isPartOf(other, id))) : [];
      return [
        graphFault(derived)?.text,
        uncovered.length > 0 && `no task covers ${listed(uncovered, 50)}. Add one, or give the reason in left_out`,
        invented.length > 0 && `the PRD has no requirement ${listed(invented)}`,
        derived.some(({ id }) => /^(GH|JIRA)-/i.test(id)) && "an id that starts with GH- or JIRA- names an issue",
      ];
    }),
  };
}
