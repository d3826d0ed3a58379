import { assertDefined } from "../../core/errors.ts";
import { nextId } from "../../core/names.ts";
import { listed } from "../../core/text.ts";
import type { BacklogFormat, Entry, Item } from "../../ports/format.ts";
import { withFiles } from "../key-files.ts";
import { doneOrPending } from "../marks.ts";
import { priorityIn, rankOf } from "../priority.ts";
import { anyHas, type Data, itemsOf, type Located, membersOf, taskListOf, topOf, under } from "../syntax/data.ts";
import { entryOf, nearMisses, prose, proseList, readTask, taskSchema, text, wordIn } from "../syntax/fields.ts";
import { dataRewriter } from "../syntax/rewrite-data.ts";
import { flagKeyOf, STORY_STATUS, StoryStatuses } from "../syntax/story-status.ts";

const schema = taskSchema({
  ...STORY_STATUS,
  ...{ name: prose, priority: text, notes: prose, steps: proseList, acceptance: proseList },
});

const LISTS = ["user_stories", "stories", "features"];
const DEPENDENCIES = ["depends_on", "dependencies", "blocked_by", "deps", "depends"];

/** The stories: in one list, or in one for each phase or category. */
function listsOf(data: Data): { name: string; stories: Located[] }[] {
  const top = topOf(data);
  const named = itemsOf(under(top, "user_stories"));
  if (named.length > 0) return [{ name: "", stories: named }];
  const tasks = taskListOf(data);
  // With `completed` it is ralphy's, and with a status and no `passes` whilly's own.
  const isFlagged = tasks.some(flagKeyOf) && !anyHas(tasks, "status", "completed");
  if (tasks.length > 0) return anyHas(tasks, "passes") || isFlagged ? [{ name: "", stories: tasks }] : [];

  const ownOf = (at: Located) => itemsOf(under(at, ...LISTS, "tasks", "items") ?? at);
  const holder = under(top, ...LISTS, "phases", "categories", "epics", "milestones", "items");
  const groups = holder
    ? [
        ...membersOf(holder),
        ...itemsOf(holder).map((at) => [prose.parse(under(at, "name", "title", "id")?.value), at] as const),
      ]
    : [];
  const lists = groups
    .map(([name, at]) => ({ name, stories: ownOf(at) }))
    .filter(
      ({ stories }) =>
        haveStatuses(stories) || (anyHas(stories, "id") && anyHas(stories, "title", "name", "description")),
    );
  if (lists.length > 0 && !anyHas(itemsOf(holder), "passes")) return lists;
  const stories = itemsOf(under(top, ...LISTS, "items"));
  return haveStatuses(stories) ? [{ name: "", stories }] : [];
}

const haveStatuses = (stories: Located[]): boolean => anyHas(stories, "status") || stories.some(flagKeyOf);

/** Ralph's `prd.json` and the `feature_list.json` of other loops: stories with `passes`, `status`, or both. */
export const ralph: BacklogFormat<Data> = {
  name: "ralph",
  unit: "task",
  foreign: true,
  recognises: (data) => listsOf(data).length > 0,
  shown: doneOrPending,

  outline(data) {
    const lists = listsOf(data);
    const stories = lists.flatMap((list) => list.stories);
    const statuses = new StoryStatuses(data, stories, under(topOf(data), "user_stories") && "passes");
    const about = prose.parse(under(topOf(data), "description")?.value);
    const rules = under(topOf(data), "rules");
    const isSingleFile = wordIn(rules && under(rules, "one_feature_at_a_time")?.value) === "true";
    // Ralph does one story at a time, and its stories are written to build on those with a lower number.
    const inTurn = !anyHas(stories, ...DEPENDENCIES);
    const groups = new Map(
      lists.flatMap(({ name, stories: own }) => {
        const offset = own[0]?.node?.offset ?? 0;
        const group: Entry = { id: "", title: name, description: name, offset, status: "pending", mark: null };
        return own.map((at) => [at, name ? [group] : []] as const);
      }),
    );
    let highest = 0;
    const items = stories.map((at, index): Item => {
      const story = readTask(data, schema, at, index);
      const number = /-?\d+(\.\d+)?/.exec(story.priority)?.[0];
      const worded = story.priority ? (priorityIn(story.priority) ?? rankOf(story.priority)) : highest + 1;
      const priority = number ? Number(number) : worded;
      highest = Math.max(highest, priority);
      const context = [about && `The feature as a whole: ${about}`, story.notes && `Notes: ${story.notes}`];
      // An id that is made from the title must not change.
      const title = story.title || (story.id || !story.description ? story.name : "");
      const entry = entryOf(data, at, index, { ...story, title });
      return Object.assign(entry, statuses.of(at, story), {
        priority,
        isDisputed: statuses.disagree(at),
        criteria: [...story.acceptance_criteria, ...story.acceptance],
        testSteps: story.steps,
        context: context.filter(Boolean).join("\n\n"),
        parents: [...(groups.get(at) ?? [])],
        ...(inTurn && { stage: priority }),
        ...(isSingleFile && { stage: inTurn ? priority + index / stories.length / 1e3 : index }),
      });
    });
    const unsure = items
      .filter((_, index) => statuses.disagree(assertDefined(stories[index])))
      .map(({ id, title }) => id || title);
    const order = inTurn ? "No story has dependsOn, so they go by priority, and equal ones side by side." : undefined;
    return {
      items,
      shown: statuses.shown,
      order: isSingleFile ? "Its rules ask for one feature at a time." : order,
      doubts: [
        ...(unsure.length > 0
          ? [`Where status and passes disagree, the work is taken as done: ${listed(unsure, 5)}.`]
          : []),
        ...nearMisses(data, stories, schema),
      ],
      withTask({ text: description, after }, taken) {
        const title = description.split("\n", 1)[0];
        const id = nextId(taken);
        const isNumber = typeof under(assertDefined(stories[0]), "id")?.value === "number" && /^\d+$/.test(id);
        const story = {
          id: isNumber ? Number(id) : id,
          title,
          description,
          acceptanceCriteria: [],
          priority: highest + 1,
          ...statuses.fresh,
        };
        // It comes last anyway, and a first `dependsOn` would undo the order of all the others.
        return data.withItemAfter(assertDefined(stories.at(-1)?.node), inTurn ? story : { ...story, dependsOn: after });
      },
      rewriter: () =>
        dataRewriter(data, stories, {
          inOrder: inTurn,
          keysOf(part, { old: { priority = 0 }, at, index, count }) {
            const { id, title, criteria, testSteps, after } = part;
            const next = Math.min(priority + 1, ...items.flatMap(({ stage = 0 }) => (stage > priority ? stage : [])));
            // Fractions keep the parts in turn, and ahead of the next story.
            const between = Number((priority + ((next - priority) * index) / Math.max(10, count)).toFixed(4));
            return {
              ...{ id, title, description: withFiles(part), acceptanceCriteria: criteria, steps: testSteps },
              ...(inTurn ? under(at, "priority") && { priority: between } : { dependsOn: after }),
              ...statuses.fresh,
            };
          },
        }),
    };
  },
};
