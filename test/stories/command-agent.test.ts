import fs from "node:fs";
import { expect, test } from "vitest";
import { project, task } from "../support/project.ts";

test("silence, an echo, a crash and a broken result are not results", async () => {
  const p = project({
    tasks: ["silent", "echo", "crash", "broken", "marker"].map((id) => task(id)),
    settings: "max_task_retries = 0",
    agent: `edit; case $ID in
      echo) cat "$WHILLY_PROMPT_FILE";;
      crash) echo "<promise>COMPLETE</promise>"; exit 2;;
      broken) echo "{" > "$WHILLY_RESULT_FILE";;
      marker) cat "$WHILLY_PROMPT_FILE"; seq 50000; echo "<promise>COMPLETE</promise>";;
    esac`,
  });
  await p.run(1);
  const { tasks } = await p.status();
  expect(tasks.map(({ status }) => status)).toEqual(["failed", "failed", "failed", "failed", "done"]);
  expect(tasks[2].reason).toMatch(/exited with code 2 and reported no result/);
  expect(tasks[3].reason).toMatch(/result is unusable.*invalid JSON/);
});

test("placeholders are filled with no shell in between, even for a huge task", async () => {
  const description = "Say '$HOME' \"$(id)\" `id` {prompt_file} $& \\n;";
  const p = project({
    tasks: [task("A", { description }), task("B", { description: "long ".repeat(60_000) })],
    agent: 'printf %s "$1" > "$OUT/$ID"; cmp "$(echo "$2" | cut -d= -f2)" "$WHILLY_PROMPT_FILE" && finish',
  });
  p.write("whilly.toml", p.read("whilly.toml").replace('agent.sh"', 'agent.sh", "{prompt}", "--file={prompt_file}"'));
  await p.run(0);
  expect(p.shared("A")).toBe(p.prompt("A"));
  expect(p.shared("A")).toContain(description);
  expect(p.shared("B")).toMatch(/^Your instructions are in the file /);
});

test("signals show a question and add up the cost", async () => {
  const p = project({
    interactive: true,
    agent: `tell 'not json'; tell '{"type":"usage","cost_usd":0.1}'; tell '{"type":"waiting","text":"Which port?"}'
      await answer; tell '{"type":"working"}'; await go; tell '{"type":"usage","cost_usd":0.2}'; finish; await never`,
  });
  const run = p.launch();
  await p.when("A", (entry) => entry?.needs?.text === "Which port?" && entry.cost_usd === 0.1);
  p.mark("answer");
  await p.when("A", ({ needs }) => needs === null);
  p.mark("go");
  expect(JSON.parse((await run.ended).out.trim().split("\n").at(-1)).cost_usd).toBe(0.3);
});

test("a blocked agent frees its slot, and goes on if the person clears the way in its pane", async () => {
  const p = project({
    tasks: [task("A"), task("B")],
    interactive: true,
    settings: "max_parallel = 1",
    agent: '[ "$ID" = A ] && { finish blocked "no key"; read -r _; }; edit; finish; await never',
  });
  await p.detach();
  await p.when("B", ({ status }) => status === "done");
  const { status, needs, pane } = await p.task("A");
  expect([status, needs]).toEqual(["blocked", { kind: "blocked", text: "no key" }]);
  p.tmux("send-keys", "-t", pane, "here", "Enter");
  await p.ended();
  expect(await p.task("A")).toMatchObject({ status: "done", attempts: 1 });
});

test("an agent that asks for a decision and exits ends a headless run with 4, and is not started again", async () => {
  const p = project({
    tasks: [task("A"), task("B", { dependencies: ["A"] })],
    agent: 'finish human_loop "red or blue?"',
  });
  expect((await p.run(4)).err).toMatch(/A waiting for you: red or blue\?/);
  await p.run(4);
  expect([await p.statuses(), p.starts().length]).toEqual([{ A: "human_loop", B: "pending" }, 1]);
});

test("the agent gets the caller's environment, not the tmux server's, and secrets stay out of whilly's records", async () => {
  const p = project({
    settings: `checks = ['echo "key is $MY_API_KEY"; test -e second']\ncheck_env = ["MY_API_KEY"]`,
    agent:
      'env > "$OUT/env"; ps -A -o args > "$OUT/ps"; [ "$WHILLY_ATTEMPT" = 2 ] && touch second; finish complete "used $MY_API_KEY"',
  });
  p.env.STALE = "old";
  p.tmux("new-session", "-d", "-s", "mine", "sleep", "600");
  delete p.env.STALE;
  const secret = `dummy-${process.pid}-secret`;
  Object.assign(p.env, { MY_API_KEY: secret, ODD: "it's\n$two", CLAUDECODE: "1" });
  await p.detach();
  await p.ended();
  expect(p.shared("env")).toContain("ODD=it's\n$two");
  expect(p.shared("env")).toContain(`MY_API_KEY=${secret}`);
  expect(p.shared("env")).not.toMatch(/^(STALE|CLAUDECODE)=/m);
  expect(p.prompt("A", 2)).toContain("key is <MY_API_KEY>");
  const records = [
    JSON.stringify(p.events()),
    p.shared("ps"),
    p.git("log", "whilly/tasks/landed"),
    p.tmux("show-environment", "-g"),
  ];
  expect(records.filter((text) => text.includes(secret))).toEqual([]);
  expect(fs.readdirSync(`${p.root}/.whilly/run`).filter((name) => name.endsWith(".start"))).toEqual([]);
});
