import fs from "node:fs";
import { expect, test } from "vitest";
import { rig } from "../agents/claude-rig.ts";
import { CALL_USD, COMPLETE } from "../agents/contract.ts";
import { script } from "../agents/model-server.ts";
import { confine } from "../support/confined.ts";
import { fleet } from "../support/fleet.ts";
import { needs } from "../support/needs.ts";
import { project, task } from "../support/project.ts";
import { thorough } from "../support/thorough.ts";
import { until } from "../support/until.ts";
import { browserFor, serveWeb } from "../support/web.ts";

const open = browserFor();
const SECRET = "made-up-key-0123456789abcdef";
const filesUnder = (folder) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .flatMap((it) => (it.isFile() ? `${it.parentPath}/${it.name}` : []));

test("tasks wait for a worker that fits, are set up there, get only the files allowed, and are proven at home", async () => {
  needs("git-lfs");
  const p = project({
    tasks: [task("A", { required_tags: ["gpu"] }), task("B", { required_tags: ["mac"], dependencies: ["A"] })],
    settings: `setup = ['echo "$MACHINE" > made.txt']\nteardown = ['touch "$OUT/torn.$MACHINE"']
      checks = ['echo "at \${MACHINE:-home}" >> "$OUT/checked"; ! grep -qs broken A.txt']`,
    files: { ".gitignore": ".env\nlocal.txt\n", ".worktreeinclude": ".env\nlocal.txt\n" },
    agent: `cat made.txt local.txt .env *.bin > "$OUT/seen.$ID"; echo "picture $ID" > $ID.bin
      if [ $ID$WHILLY_ATTEMPT = A1 ]; then echo broken > A.txt; else echo "$MACHINE" > $ID.txt; fi
      echo "printed on $MACHINE"; finish`,
  });
  p.git("lfs", "install");
  p.git("lfs", "track", "*.bin");
  p.write("old.bin", "old picture\n");
  p.git("add", "--all");
  p.git("commit", "--quiet", "--message", "Add a picture");
  p.write(".env", `API_KEY=${SECRET}\n`);
  p.write("local.txt", "plain\n");
  const { worker } = await fleet(p, 'fleet_local = false\nfleet_secrets_to = ["south"]');
  const north = await worker("north", ["--tags", "gpu"]);
  const run = p.launch();
  await until(
    "the reason",
    () => /B needs a worker.*the tag mac/.test(run.err),
    () => run.err,
  );
  const south = await worker("south", ["--tags", "mac,arm"]);
  const { code, err } = await run.ended;
  expect(code, err).toBe(0);

  expect(p.files().filter((file) => /\.(txt|bin)$/.test(file))).toEqual([
    "A.bin",
    "A.txt",
    "B.bin",
    "B.txt",
    "old.bin",
  ]);
  expect([p.landed("A.txt"), p.landed("B.txt")]).toEqual(["north", "south"]);
  expect((await p.status()).tasks.map(({ worker, attempts }) => [worker, attempts])).toEqual([
    ["north", 2],
    ["south", 1],
  ]);
  expect(p.shared("seen.A")).toBe("north\nplain\npicture A\nold picture\n");
  expect(p.shared("seen.B")).toBe(`south\nplain\nAPI_KEY=${SECRET}\npicture A\nold picture\n`);
  expect(err).toContain("north does not get .env");
  expect(filesUnder(north.home).filter((file) => fs.readFileSync(file).includes(SECRET))).toEqual([]);
  expect(new Set(p.shared("checked").trim().split("\n"))).toEqual(new Set(["at home"]));
  expect((await p.whilly(0, "logs", "B")).out).toContain("printed on south");
  await p.whilly(0, "merge");
  expect(p.read("B.bin")).toBe("picture B\n");
  for (const { home } of [north, south])
    await until("the copies to go", () => !filesUnder(home).some((file) => file.endsWith("old.bin")));
  expect([p.has(`${p.out}/torn.north`), p.has(`${p.out}/torn.south`)]).toEqual([true, true]);
});

test("an agent on a worker is permitted, sent a message, typed to from the browser, and shown on the Workers surface", async () => {
  needs("chromium");
  const p = project({
    interactive: true,
    agent: `echo draft > A.txt; tell '{"type":"waiting","request":{"id":"1","command":"make tea"}}'
      until [ -e "$WHILLY_ANSWER_DIR/1.json" ]; do sleep 0.05; done; tell '{"type":"working"}'
      echo "Which colour?"; read -r colour; mark typed
      while read -r line; do case $line in *matt*) break;; esac; done
      echo "$colour $line" > A.txt; finish; sleep 600`,
  });
  await (await fleet(p)).worker("north", ["--tags", "gpu"]);
  await p.detach();
  await p.when("A", (entry) => entry.needs?.text.includes("make tea"));
  expect((await p.whilly(0, "diff", "A")).out).toContain("+draft");
  await p.whilly(0, "permit", "A");

  const web = await serveWeb(p);
  const page = await open(web, { path: "/?plan_id=tasks&task_id=A" });
  await page.shows("Which colour?");
  await page.shows("script on north");
  await page.locator(".xterm").click();
  await page.keyboard.type("green\n");
  await p.marked("typed");
  await page.goto(`${web.origin}/r/${await web.home()}/workers`);
  await page.shows(/1\/3 agents · \d+% cpu, \d+% memory · last contact .* · gpu/);
  await page.isSound();

  const metrics = (await web.call("/metrics")).text;
  expect(metrics).toContain('whilly_claims_total{plan_id="tasks",worker_id="north"} 1');
  expect((await web.call("/api/v1/operator/snapshot")).json.workers).toMatchObject([{ worker_id: "north" }]);

  const panel = p.onTerminal(["panel"], { cols: 120 });
  await panel.shows(/Workers/);
  panel.type("4");
  await panel.shows(/north +ready +1\/3 +\d+% cpu.*gpu[\s\S]*script on north/);

  await p.whilly(0, "send", "A", "matt");
  await p.ended();
  expect(p.landed("A.txt")).toMatch(/^green .*matt/);
});

test("the real Claude Code works on a worker, in the sandbox, though home has none", async () => {
  const p = confine(
    project({
      tasks: [task("A", { agent: "claude" })],
      settings: 'permissions = "auto"\nchecks = ["grep -q green colour.txt"]',
    }),
  );
  const { worker } = await fleet(p);
  const there = { ...p, env: {}, home: `${p.top}/north` };
  const paint = (colour) => ({
    shell: `echo ${colour} > colour.txt; echo $MACHINE > where.txt; touch ${p.top}/outside`,
  });
  const model = script(paint("red"), { text: COMPLETE }, paint("green"), { text: COMPLETE });
  await rig(there, model);
  p.env.CLAUDE_BIN = "/no/such/claude";
  await worker("north", [], there.env);
  await p.run(0);
  expect([p.landed("colour.txt"), p.landed("where.txt"), p.has(`${p.top}/outside`)]).toEqual(["green", "north", false]);
  expect((await p.task("A")).cost_usd).toBeCloseTo(4 * CALL_USD, 2);
  // The repair is the same conversation.
  expect(model.heard[2].all).toContain("Make A");
  expect(model.heard[2].latest).not.toContain("Make A");
});

thorough("a conflict is mended on the worker, and a named worker's checks count as proof", async () => {
  const p = project({
    tasks: [task("A"), task("B")],
    settings: `checks = ['echo "at \${MACHINE:-home}" >> "$OUT/checked"; ! grep -q "<<<" shared.txt']`,
    files: { "shared.txt": "start\n" },
    agent: `if grep -q "<<<" shared.txt; then echo both > shared.txt; git add -A
      else mark began.$ID; await began.A; await began.B; echo $ID > shared.txt; fi; finish`,
  });
  await (await fleet(p, 'fleet_local = false\nfleet_checks_on = ["north"]')).worker("north");
  await p.run(0);
  expect(p.landed("shared.txt")).toBe("both");
  expect(p.shared("checked")).toContain("at north");
});

thorough("this machine is a worker too, and a task's tags keep it here", async () => {
  const p = project({
    tasks: [task("A", { required_tags: ["desk"] }), task("B", { required_tags: ["gpu"] })],
    agent: `echo "\${MACHINE:-home}" > $ID.txt; finish`,
  });
  await (await fleet(p, 'fleet_tags = ["desk"]')).worker("north", ["--tags", "gpu"]);
  await p.run(0);
  expect([p.landed("A.txt"), p.landed("B.txt")]).toEqual(["home", "north"]);
});

thorough("a contest and its judge go to the one worker that has all of their agents, in the sandbox", async () => {
  const p = confine(
    project({
      tasks: [task("A", { best_of: ["script", "script"] })],
      settings: 'reviewer = "rare"\nchecks = ["test -s A.txt"]',
      agent: `if [ "$1" = judge ]; then finish complete '{\\"best\\":\\"B\\"}'; else echo "$MACHINE $PWD" > A.txt; finish; fi`,
    }),
  );
  const { worker } = await fleet(p, 'fleet_local = false\n[agents.rare]\ncommand = ["rare-agent", "judge"]');
  p.write(`${p.top}/rare/rare-agent`, p.read(`${p.top}/agent.sh`), 0o755);
  await worker("north");
  await worker("south", [], { PATH: `${p.top}/rare:${p.env.PATH}` });
  const { err } = await p.run(0);
  expect(err).toContain("takes the work of script-2, which the judge prefers");
  expect(p.landed("A.txt")).toMatch(/^south /);
  expect(p.git("show", "whilly/tasks/tried/A-script:A.txt")).toMatch(/^south /);
});

test("ignored files and notes in the backlog come home from a worker as kept work", async () => {
  const p = project({
    files: { ".gitignore": "draft\n" },
    agent: `echo idea > draft; sed 's/Make A/Make A, with a warm cache/' tasks.json > edited; mv edited tasks.json; edit; finish`,
  });
  const { worker } = await fleet(p, "fleet_local = false");
  await worker("north");
  await p.run(0);
  const [{ ref }] = (await p.task("A")).kept_work;
  expect(p.git("diff", "--name-only", `${ref}^`, ref)).toBe("draft\ntasks.json");
  expect(p.git("show", `${ref}:tasks.json`)).toContain("warm cache");
});
