import { expect, test } from "vitest";
import { project, task } from "../support/project.ts";

const keptRefs = (p) => p.git("for-each-ref", "--format=%(refname)", "refs/whilly/kept");

test("what an agent wrote and did not land is kept and named, without caches or the person's secrets", async () => {
  const p = project({
    tasks: [task("A"), task("tidy")],
    files: {
      ".gitignore": "lib/\ngenerated\n.env\nnode_modules\n__pycache__\n",
      ".worktreeinclude": ".env\n",
      notes: "",
    },
    settings: 'setup = ["mkdir generated; echo made > generated/a; echo made > generated/b"]',
    agent: `mkdir -p __pycache__ node_modules/dep; echo x > __pycache__/x.pyc; echo x > node_modules/dep/index.js
      if [ $ID = A ]; then
        git switch -q --detach; echo idea > idea; git add idea; git commit -qm "An idea"; git switch -q -
        echo stashed > notes; git stash -q; mkdir lib; echo source > lib/new.js; echo edited > generated/a
      fi; edit; finish`,
  });
  p.write(".env", "SERVICE_KEY=0123456789abcdef\n");
  const { out, err } = await p.run(0);
  const report = p.read(JSON.parse(out.trim().split("\n").at(-1)).report.replace(/json$/, "md"));
  const [{ ref, what }] = (await p.task("A")).kept_work;
  expect([keptRefs(p), p.git("worktree", "list").split("\n").length]).toEqual([ref, 1]);
  expect(p.git("diff", "--name-only", `${ref}^`, ref)).toBe("generated/a\nlib/new.js");
  expect(p.git("log", "-p", "-m", "--format=", ref)).toMatch(/(?=.*\+idea)(?=.*\+stashed)(?=.*\+edited)/s);
  expect(what).toContain("lib/new.js");
  for (const text of [err, report, (await p.whilly(0, "clean")).out]) expect(text).toContain(ref);

  await p.whilly(0, "clean", "--drop-kept", "--dry-run");
  expect(keptRefs(p)).toBe(ref);
  await p.whilly(0, "clean", "--drop-kept");
  expect([keptRefs(p), (await p.task("A")).kept_work]).toEqual(["", []]);
});

test("a secret or a huge file that did not land keeps its worktree, and stays out of git", async () => {
  const p = project({
    tasks: [task("secret"), task("huge")],
    files: { ".gitignore": ".env\n*.bin\n" },
    agent: `if [ $ID = secret ]; then echo A=1 > .env; else head -c 6000000 /dev/zero > model.bin; fi; edit; finish`,
  });
  await p.run(0);
  const { kept } = JSON.parse((await p.whilly(0, "clean", "--json")).out);
  const reasons = Object.fromEntries(kept.map(({ name, reason }) => [name, reason]));
  expect(reasons).toMatchObject({
    secret: expect.stringContaining(".env"),
    huge: expect.stringContaining("model.bin"),
  });
  expect(keptRefs(p)).toBe("");
});

test("source in a folder named like a report is kept, as are commits that a rebase skipped or a side branch holds", async () => {
  const commit = (name) => `echo ${name} > ${name}; git add ${name}; git commit -qm ${name}`;
  const p = project({
    files: { ".gitignore": "coverage\n" },
    agent: `mkdir -p coverage src/coverage; touch coverage/lcov.info coverage/a.html src/coverage/policy.js
      git switch -qc try; ${commit("tried")}; git switch -q -; ${commit("first")}; ${commit("skipped")}
      git rebase -q --onto HEAD^ HEAD; edit; finish`,
  });
  await p.run(0);
  const ref = keptRefs(p);
  expect(p.git("diff", "--name-only", `${ref}^`, ref)).toBe("src/coverage/policy.js");
  expect(p.git("log", "--format=%s", ref, "--not", `${ref}^`).split("\n")).toEqual(
    expect.arrayContaining(["tried", "skipped"]),
  );
});

test.each([
  ["left in its file", ""],
  ["committed", "git commit -qam notes"],
])("an agent's notes in the backlog are kept when %s, and a mere tick is not", async (_, commit) => {
  const p = project({
    tasks: ["noted", "ticked"].map((id) => task(id, { status: "pending" })),
    agent: `if [ $ID = noted ]; then sed 's/"pending"/"done", "notes": "The cache must be warm"/' tasks.json
      else tr -d '\\n' < tasks.json | sed 's/"pending"/"done"/'; fi > "$OUT/$ID.json"
      cp "$OUT/$ID.json" tasks.json; ${commit}
      edit; finish`,
  });
  await p.run(0);
  const [{ ref, what }] = (await p.task("noted")).kept_work;
  expect([keptRefs(p), what]).toEqual([ref, "tasks.json"]);
  expect(p.git("show", `${ref}:tasks.json`)).toContain("The cache must be warm");
  expect(p.landed("tasks.json")).not.toContain("cache");
});

test("notes in the backlog are kept before a merge of the landed ticks writes over them", async () => {
  const p = project({
    tasks: ["first", "second"].map((id) => task(id, { status: "pending" })),
    files: { shared: "old\n" },
    settings: 'write_back = "commit"\nmax_parallel = 2',
    agent: `if [ $ID = second ] && [ ! -e "$OUT/noted" ]; then
        sed 's/"pending"/"pending", "notes": "The cache must be warm"/' tasks.json > "$OUT/noted"; cp "$OUT/noted" tasks.json
        until git cat-file -e whilly/tasks/landed:first.txt 2>/dev/null; do sleep 0.1; done
      fi
      echo $ID > shared; git add shared; edit; finish`,
  });
  await p.run(0);
  const [{ ref }] = (await p.task("second")).kept_work;
  expect(p.git("show", `${ref}:tasks.json`)).toContain("The cache must be warm");
  expect(p.landed("shared")).toBe("second");
});
