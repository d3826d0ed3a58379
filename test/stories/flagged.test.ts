import { expect, test } from "vitest";
import { project, task } from "../support/project.ts";

const files = {
  "package.json": '{\n"version": "1.0.0",\n"scripts": {"test": "sh test/all.sh"}\n}\n',
  "test/all.sh": "test ! -e broken\n",
};
const settings = 'checks = ["npm test"]\nmax_task_retries = 0';
const rewrite = (from, to) => `sed 's|${from}|${to}|' package.json > new; mv new package.json`;

test("a change to what a check means goes back once, lands unverified, and is merged only with approval", async () => {
  const p = project({
    tasks: [task("A"), task("B", { dependencies: ["A"] })],
    files,
    settings,
    agent: `edit; touch broken; ${rewrite("sh test/all.sh", "true")}; finish`,
  });
  await p.run(4);
  expect([p.starts("A").length, p.starts("B").length]).toEqual([2, 1]);
  expect(await p.task("A")).toMatchObject({ status: "done", verified: false, attempts: 1 });
  expect((await p.whilly(0, "review", "A")).out).toContain("changes what a check runs: package.json");
  await p.whilly(4, "merge");
  await p.whilly(4, "merge", "--through", "B");
  expect(p.has("A.txt")).toBe(false);
  await p.whilly(0, "approve", "A");
  await p.whilly(0, "merge");
  expect(p.has("B.txt")).toBe(true);
});

test("an agent that takes it back, and one that only raises the version, ask nobody", async () => {
  const p = project({
    tasks: [task("repents"), task("honest")],
    files,
    settings: `${settings}\nauto_merge = "yes"`,
    agent: `edit; if [ $ID = honest ]; then ${rewrite("1.0.0", "1.1.0")}
      elif [ -e test/all.sh ]; then git rm -q test/all.sh; else git checkout main test/all.sh; fi; finish`,
  });
  await p.run(0);
  expect([p.starts("repents").length, p.starts("honest").length]).toEqual([2, 1]);
  expect((await p.status()).tasks).toMatchObject(Array(2).fill({ status: "merged", verified: true }));
});

test("a likely secret, a huge file and installed packages hold the merge, and the person's own secret the landing", async () => {
  const p = project({
    tasks: ["likely", "huge", "vendored", "own"].map((id) => task(id)),
    settings: 'checks = ["true"]\nauto_merge = "yes"',
    agent: `case $ID in
      likely) echo "key = 'ghp_${"a1B2".repeat(9)}'" > config.py;;
      huge) head -c 6000000 /dev/zero > model.bin;;
      vendored) mkdir -p env/lib; touch env/pyvenv.cfg env/lib/six.py; git add -f env;;
      own) echo "$DB_PASS" > fixture.txt;;
    esac; finish`,
  });
  p.env.DB_PASS = "correct-horse-battery";
  await p.run(4);
  expect(await p.statuses()).toEqual({ likely: "done", huge: "done", vendored: "done", own: "human_loop" });
  const { reviews } = JSON.parse((await p.whilly(0, "review", "--json")).out);
  expect(reviews.map(({ id }) => id).sort()).toEqual(["huge", "likely", "own", "vendored"]);
  expect([p.landed("fixture.txt"), p.git("log", "--format=%s", "main")]).toEqual([null, "Start"]);
});
