import type { Refusal } from "../core/planning.ts";
import type { TaskSpec } from "../core/task.ts";
import { count, listed } from "../core/text.ts";

const MIN_DESCRIPTION_CHARS = 20;
const MANY_CRITERIA = 6;

const LACKS = {
  description: {
    what: `a description of ${MIN_DESCRIPTION_CHARS} characters or more`,
    ask: "What exactly should change?",
  },
  acceptance_criteria: { what: "acceptance criteria", ask: "What must be true once it is done?" },
  test_steps: { what: "a way to test it", ask: "How can that be tested?" },
};
type Lack = keyof typeof LACKS;

/** The free rules. Steps count as a description and as criteria, and checks as a way to test. */
export function lacksOf(task: TaskSpec, { hasChecks }: { hasChecks: boolean }): Lack[] {
  const { description, criteria, testSteps, checks, items } = task;
  const lacks = {
    description: !items && [...description.trim()].length < MIN_DESCRIPTION_CHARS,
    acceptance_criteria: !items && criteria.length === 0,
    test_steps: !hasChecks && checks.length + testSteps.length === 0,
  };
  return (Object.keys(LACKS) as Lack[]).filter((lack) => lacks[lack]);
}

export const describeLacks = (lacks: Lack[]): string =>
  lacks
    .map((lack) => LACKS[lack].what)
    .join(", ")
    .replace(/, (?=[^,]*$)/, " and ");

export const refusalFor = (lacks: Lack[]): Refusal => ({
  by: "rules",
  reason: `it lacks ${describeLacks(lacks)}`,
  question: lacks.map((lack) => LACKS[lack].ask).join(" "),
});

/** One line for a whole backlog; null if no task lacks anything. */
export function remarkOnLacks(tasks: { id: string; lacks: Lack[] }[], { skips }: { skips: boolean }): string | null {
  const parts = (Object.keys(LACKS) as Lack[]).flatMap((lack) => {
    const ids = tasks.flatMap(({ id, lacks }) => (lacks.includes(lack) ? id : []));
    return ids.length > 0 ? `${LACKS[lack].what} (${listed(ids, 3)})` : [];
  });
  const many = count(tasks.filter(({ lacks }) => lacks.length > 0).length, "task");
  const lead = skips ? `The gate will skip ${many}, for lack of` : "Tasks lack";
  return parts.length > 0 ? `${lead} ${parts.join(", ")}. See: whilly gate` : null;
}

/** Python Whilly's signs of a task that is several. */
export const isOversized = ({ criteria, description, items }: TaskSpec): boolean =>
  !items && (criteria.length >= MANY_CRITERIA || description.includes(" + ") || description.split(" и ").length > 2);
