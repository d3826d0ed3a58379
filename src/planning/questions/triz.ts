import * as z from "zod";
import { inJson, oneOf, taskId, unknownIds, words, wordsList } from "../answering.ts";
import { draftShape, faultsInDrafts, PARTS } from "../drafts.ts";
import { type ListedSpec, tasksText } from "../task-text.ts";

// The shapes are Python Whilly's. A recommendation has `tasks` as well, so that whilly can carry it out.

const ids = () => z.array(taskId()).default([]);
const list = <Item extends z.ZodType>(item: Item) => z.array(item).default([]);
const principle = () => z.int().min(1).max(40);

/** How many tasks an action takes and gives, at least and at most. */
const ARITY: Record<string, [number, number, number, number]> = {
  merge: [2, Infinity, 1, 1],
  split: [1, 1, PARTS.fewest, PARTS.most],
  remove: [1, Infinity, 0, 0],
};

export function triz({ tasks }: { tasks: ListedSpec[] }) {
  const known = new Set(tasks.map(({ id }) => id));
  const answer = z.object({
    contradictions: list(
      z.object({
        type: oneOf("technical", "physical"),
        description: words("What improves, and what gets worse for it"),
        task_ids: ids(),
        triz_principles: list(principle()),
        resolution: words("How to have both"),
      }),
    ),
    ideality: z.object({
      ikr: words("The ideal final result"),
      current_score: z.number().min(0).max(1),
      removable_tasks: ids(),
      reasoning: z.string().default(""),
    }),
    resources: z
      .object({
        unused: wordsList("What the repository has and the plan overlooks"),
        mergeable_groups: list(ids()),
        duplicates: list(ids()),
      })
      .prefault({}),
    dependency_issues: list(
      z.object({ type: oneOf("false", "missing", "circular"), task_ids: ids(), suggestion: words("The change") }),
    ),
    recommendations: list(
      z.object({
        action: oneOf("merge", "split", "remove", "add", "reorder"),
        task_ids: ids(),
        triz_principle: principle().nullish(),
        description: words("What to do"),
        expected_effect: z.string().default(""),
        tasks: list(draftShape()).describe(
          "For a merge, the one task that results. For a split, its two to five parts.",
        ),
      }),
    ),
    overall_assessment: words("Two or three sentences"),
  });
  return {
    name: "triz",
    doing: "analysing the plan",
    values: { tasks: tasksText(tasks) },
    ...inJson(answer, ({ contradictions, ideality, resources, dependency_issues, recommendations }) => [
      ...unknownIds(
        [
          ...[...contradictions, ...dependency_issues, ...recommendations].flatMap(({ task_ids }) => task_ids),
          ...[ideality.removable_tasks, ...resources.mergeable_groups, ...resources.duplicates].flat(),
        ],
        known,
      ),
      ...recommendations.flatMap(({ action, task_ids, tasks: drafts }, index) => {
        const [fewest = 0, most = Infinity, least = 0, atMost = Infinity] = ARITY[action] ?? [];
        const taken = new Set(task_ids).size;
        const given = drafts.length;
        const faults = [
          (taken < fewest || taken > most) && `a ${action} cannot have ${taken} task_ids`,
          (given < least || given > atMost) && `a ${action} cannot have ${given} tasks`,
          ...faultsInDrafts(drafts),
        ];
        return faults.map((fault) => fault && `recommendations.${index}: ${fault}`);
      }),
    ]),
  };
}

/** `notes` are whatever else is to be argued against, such as a PRD. */
export function challenge({ tasks, notes = "" }: { tasks: ListedSpec[]; notes?: string }) {
  const answer = z.object({
    challenges: list(
      z.object({
        task_id: taskId(),
        severity: oneOf("critical", "high", "medium", "low"),
        question: words("What its author must be able to answer"),
        alternative: z.string().default(""),
        triz_principle: principle().nullish(),
      }),
    ),
    over_engineering: wordsList("What is built before it is needed"),
    missing_risks: wordsList("What could go wrong, and no task guards against"),
    scope_creep: wordsList("What does not serve the goal"),
    sequencing_errors: list(z.object({ tasks: ids(), reason: words("Why that order is wrong") })),
    verdict: oneOf("approve", "revise", "reject"),
    summary: words("Two or three sentences"),
  });
  return {
    name: "challenge",
    doing: "arguing against the plan",
    values: { tasks: tasksText(tasks), notes },
    ...inJson(answer, ({ challenges, sequencing_errors, verdict }) => [
      ...unknownIds(
        [...challenges.map(({ task_id }) => task_id), ...sequencing_errors.flatMap((it) => it.tasks)],
        new Set(tasks.map(({ id }) => id)),
      ),
      verdict === "reject" && challenges.length === 0 && "a plan cannot be rejected without a challenge",
    ]),
  };
}
