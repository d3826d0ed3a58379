import fs from "node:fs";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { sample } from "../support/sample.ts";
import { until } from "../support/until.ts";

const MB = 2 ** 20;
const NOTE = /\n\[whilly left out (\d+) bytes here: see max_log_mb\]\n/g;

const rawLogs = (p) => p.events().flatMap(({ type, log }) => (type === "terminal_planned" ? log : []));

test.each(sample(["true", "false"], 0))(
  "floods keep their start and end under the cap, with use_tmux = %s",
  async (tmux) => {
    const p = project({
      settings: `max_log_mb = 1\nuse_tmux = ${tmux}\nchecks = ["seq 400000; test -e mended || { echo the cause; exit 1; }"]`,
      agent: `[ $WHILLY_ATTEMPT = 2 ] && { : > mended; finish; exit; }
      echo first; await go; seq 300000; head -c 1000000 /dev/urandom; printf '\\n\\033c\\n'; seq 60000; echo still here
      await end; edit; echo '<promise>COMPLETE</promise>'`,
    });
    const run = p.launch();
    await until("the agent", () => p.starts().length > 0);
    const follower = p.start(["logs", "-f", "A"]);
    const hears = (text) => until(text, () => follower.out.includes(text));
    await hears("first");
    p.mark("go");
    await hears("59999\n60000\nstill here");
    p.mark("end");
    expect((await run.ended).code).toBe(0);
    expect((await follower.ended).out).toMatch(/bytes left out.*\n400000\nthe cause\n.*A is done/s);
    expect(p.prompt("A", 2)).toContain("400000\nthe cause");

    const [agent, check] = rawLogs(p);
    for (const log of [agent, check, `${p.root}/whilly_logs/A.log`]) {
      expect(fs.statSync(log).size).toBeLessThanOrEqual(MB);
      expect(p.read(log).match(NOTE)).toHaveLength(1);
    }
    expect(p.read(agent)).toMatch(/^first\r\n1\r\n.*COMPLETE<\/promise>\r\n$/s);
    const [[note, leftOut]] = p.read(check).matchAll(NOTE);
    const printed = `${Array.from({ length: 400000 }, (_, n) => n + 1).join("\r\n")}\r\nthe cause\r\n`;
    expect(fs.statSync(check).size - note.length + Number(leftOut)).toBe(printed.length);
    const taskLog = p.read("whilly_logs/A.log");
    expect(taskLog.slice(0, 500)).toMatch(/^# whilly_log.*\nfirst\n/s);
    expect(taskLog.slice(-200)).toMatch(/\n400000\nEXIT_CODE=0\n$/);
  },
);

test("the cap holds with no controller, and the next one finds the marker", async () => {
  const p = project({
    settings: "max_log_mb = 1",
    agent: "await go; seq 500000; edit; echo '<promise>COMPLETE</promise>'",
  });
  const run = p.launch();
  await p.when("A", (entry) => entry?.pane);
  run.child.kill("SIGKILL");
  await run.ended;
  p.mark("go");
  const [log] = rawLogs(p);
  await until("the marker", () => p.has(log) && p.read(log).includes("COMPLETE"));
  expect(fs.statSync(log).size).toBeLessThanOrEqual(MB);
  await p.run(0);
  expect(p.starts()).toHaveLength(1);
});

test("floods of signals and a huge result leave the journal small, and spending is still counted", async () => {
  const p = project({
    settings: "max_log_mb = 1",
    agent: `if [ $WHILLY_ATTEMPT = 1 ]; then
        # All at once, or whilly might keep up with it and miss nothing.
        head -c 20000000 /dev/urandom > "$OUT/junk"; mv "$OUT/junk" "$WHILLY_SIGNAL_FILE"
        while [ -s "$WHILLY_SIGNAL_FILE" ] && [ $(wc -c < "$WHILLY_SIGNAL_FILE") -gt 1048576 ]; do sleep 0.05; done
        head -c 2000000 /dev/zero > "$WHILLY_RESULT_FILE"; exit
      fi
      echo >> "$WHILLY_SIGNAL_FILE"
      yes '{"type":"usage","cost_usd":0.0001}
{"type":"refused","text":"ls"}' | head -n 10000 >> "$WHILLY_SIGNAL_FILE"
      edit; finish`,
  });
  const { err } = await p.run(0);
  expect(err).toContain("floods the signal file");
  expect(p.prompt("A", 2)).toContain("it is over 1 MB");
  expect(JSON.parse((await p.whilly(0, "cost", "--json")).out)).toMatchObject({
    cost_usd: expect.closeTo(0.5, 4),
    unpriced: true,
  });
  expect(p.events().length).toBeLessThan(2300);
});

test("spending in the middle of more signals than one reading takes is counted", async () => {
  const p = project({
    agent: `flood() { yes '{"type":"working"}' | head -n 60000; }
      { flood; echo '{"type":"usage","cost_usd":2}'; flood; } > "$OUT/signals"
      mv "$OUT/signals" "$WHILLY_SIGNAL_FILE"; edit; finish`,
  });
  await p.run(0);
  expect(JSON.parse((await p.whilly(0, "cost", "--json")).out)).toMatchObject({ cost_usd: 2, unpriced: false });
});
