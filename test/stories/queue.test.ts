import { expect, test } from "vitest";
import { project, task } from "../support/project.ts";

/** Notes each tree that it runs on. A task's first check is its own; any other is the queue's, and waits for `open`. */
const CHECK = `await() { until [ -e "$OUT/$1" ]; do sleep 0.05; done; }
ID=$WHILLY_TASK_ID
if mkdir "$OUT/at.$ID"; then
  place=own; case $ID in A | B) await "go.$ID" ;; ?*) await queue ;; esac
else
  place=queue; : > "$OUT/queue"; await open
fi

if [ -e A.txt ] && [ -e bad.txt ]; then verdict=red; else verdict=green; fi
echo "$place $verdict $(git rev-parse 'HEAD^{tree}')" >> "$OUT/checked"
[ $verdict = green ]
`;

/** A lands, B goes into the queue's check, and the rest line up behind it. */
async function linedUp(rest, { later = [] } = {}) {
  const p = project({
    tasks: ["A", "B", ...rest, ...later].map((id) => task(id, id === "A" ? { priority: "critical" } : {})),
    files: { "check.sh": CHECK },
    settings: `max_parallel = ${2 + rest.length}\nmax_parallel_checks = 9\nmax_task_retries = 0\nchecks = ["sh check.sh"]`,
    agent: 'case $ID in later*) mark "began.$ID"; await "go.$ID" ;; esac; edit; finish',
  });
  const run = p.launch();
  for (const id of ["B", ...rest]) await p.marked(`at.${id}`);
  p.mark("go.A");
  await p.when("A", ({ status }) => status === "done");
  p.mark("go.B");
  for (const id of rest) await p.when(id, ({ step }) => step === "land");
  const checked = () =>
    p
      .shared("checked")
      .trim()
      .split("\n")
      .map((line) => line.split(" "));
  /** Every tree that the landed branch has pointed at, since A's. */
  const tips = () => p.git("reflog", "--format=%T", "whilly/tasks/landed").split("\n").slice(0, -1).reverse();
  return { p, run, checked, tips };
}

test("tasks that wait together land as one batch, each as its own commit, after one run of the checks", async () => {
  const { p, run, checked, tips } = await linedUp(["C", "D", "E", "F"]);
  p.mark("open");
  expect((await run.ended).code).toBe(0);
  const inQueue = checked().flatMap(([place, , tree]) => (place === "queue" ? tree : []));
  expect(inQueue).toHaveLength(2);
  expect(tips().slice(1)).toEqual(inQueue);
  expect(p.git("rev-list", "--count", "main..whilly/tasks/landed")).toBe("6");
  expect((await p.status()).tasks.map(({ verified }) => verified)).not.toContain(false);
});

test("a batch that fails is halved until the culprit stands alone, and no tree is checked twice", async () => {
  const { p, run, checked, tips } = await linedUp(["C", "D", "bad", "E", "F"]);
  p.mark("open");
  expect((await run.ended).code).toBe(1);
  const statuses = await p.statuses();
  expect(Object.keys(statuses).filter((id) => statuses[id] !== "done")).toEqual(["bad"]);
  expect((await p.task("C")).attempts).toBe(1);
  const green = checked().flatMap(([, verdict, tree]) => (verdict === "green" ? tree : []));
  // A failed task has its base tried once more, to tell its fault from the machine's.
  const retried = p.events().filter(({ type }) => type === "base_checked");
  expect(retried).toHaveLength(1);
  expect(green.filter((tree, at) => green.indexOf(tree) < at)).toEqual([
    p.git("rev-parse", `${retried[0].commit}^{tree}`),
  ]);
  expect(green).toEqual(expect.arrayContaining(tips()));
  expect(p.files()).not.toContain("bad.txt");
});

test("a task that only waits for a slow check of other work gives its slot to the next", async () => {
  // A's slot goes to the first, so the second needs C's.
  const { p, run } = await linedUp(["C"], { later: ["later1", "later2"] });
  await p.marked("began.later2");
  expect(await p.task("C")).toMatchObject({ status: "in_progress", step: "land" });
  for (const flag of ["open", "go.later1", "go.later2"]) p.mark(flag);
  expect((await run.ended).code).toBe(0);
});
