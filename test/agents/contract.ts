import { describe, expect, test } from "vitest";
import { project, task } from "../support/project.ts";
import { until } from "../support/until.ts";

// What every built-in agent must do, as the real program from this package's own install, with a scratch HOME and a
// dummy key, against a scripted model on loopback.
//
// `rig(p, reply)` starts that model and points the project's environment and settings at it. It calls
// `reply({ latest, all, afterTool })` for each main call: `latest` is what the user side has said since the model last
// spoke, `all` is what it has said in the whole conversation, and `afterTool` is true when `latest` ends a tool call.
// The reply, or a promise of it, is `{ text }`, `{ shell }`, `{ status: 401 }` or `{ status: 429 }`.
// Each call that succeeds must come to CALL_USD.

export const CALL_USD = 0.25;
const COMPLETE = "<promise>COMPLETE</promise>";

const FILES = {
  "paint.sh": 'echo "$1" > colour.txt\n',
  "check.sh": 'grep -qv red colour.txt || { echo "the shed may not be $(cat colour.txt)"; exit 1; }\n',
};

export function agentContract(name, rig) {
  describe.each(["headless", "interactive"])(`${name}, %s`, (mode) => {
    async function open(reply, settings = "") {
      const p = project({
        tasks: [task("A", { description: "Paint the shed", agent: name })],
        files: FILES,
        settings: `agent_mode = "${mode}"\nallow = ["sh paint.sh"]\nchecks = ["sh check.sh"]\n${settings}`,
      });
      await rig(p, reply);
      return p;
    }
    const of = (p, type) => p.events().filter((event) => event.type === type);
    const launches = (p) => of(p, "terminal_planned").filter(({ role }) => role === "agent");
    const paints = (colour) => (turn) =>
      turn.afterTool ? { text: `Painted it.\n\n${COMPLETE}` } : { shell: `sh paint.sh ${colour}` };

    test("finishes, repairs a failed check in the same conversation, and its cost is counted", async () => {
      let [calls, feedback] = [0, null];
      const p = await open((turn) => {
        calls++;
        if (!turn.afterTool && turn.latest.includes("may not be red")) feedback = turn;
        return paints(feedback ? "green" : "red")(turn);
      });
      await p.run(0);
      expect(p.landed("colour.txt")).toBe("green");
      expect(p.git("diff", "--name-only", "main", "whilly/tasks/landed")).toBe("colour.txt");
      expect(feedback.all).toContain("Paint the shed");
      expect(feedback.latest).not.toContain("Paint the shed");
      const { attempts, cost_usd, tokens } = await p.task("A");
      expect([attempts, calls]).toEqual([2, 4]);
      expect(cost_usd).toBeCloseTo(4 * CALL_USD, 2);
      expect(Math.min(tokens.input, tokens.output)).toBeGreaterThan(0);
      expect(of(p, "steered")).toEqual([]);
      expect(launches(p)).toHaveLength(mode === "headless" ? 2 : 1);
      if (mode === "headless") expect(p.read(launches(p)[0].log)).toMatch(/^[^{]*sh paint\.sh red[^{]*Painted it/);
    });

    test("its cost is live, the budget stops it, and a later run continues its conversation", async () => {
      let [calls, resumed] = [0, null];
      const p = await open(
        async (turn) => {
          if (turn.all.includes("Go on with")) {
            resumed ??= turn;
            return { text: COMPLETE };
          }
          // Each answer waits until whilly has counted the ones before, which it can do only if the cost is live.
          const before = calls++;
          if (before > 1) await new Promise(() => {});
          if (before > 0) await p.when("A", ({ cost_usd }) => cost_usd > CALL_USD * 0.9);
          return { shell: "sh paint.sh blue" };
        },
        `budget_usd = ${1.5 * CALL_USD}`,
      );
      await p.run(2);
      const { cost_usd, worktree } = await p.task("A");
      expect(cost_usd).toBeCloseTo(2 * CALL_USD, 2);
      expect(p.read(`${worktree}/colour.txt`)).toBe("blue\n");

      await p.run(0, "--budget-usd", "5");
      expect(resumed.all).toContain("Paint the shed");
      expect(resumed.latest).not.toContain("Paint the shed");
      const after = await p.task("A");
      expect(after.attempts).toBe(1);
      expect(after.cost_usd).toBeCloseTo(3 * CALL_USD, 2);
    });

    test("a 401 pauses the run with the fix, and a 429 is waited out; neither costs an attempt", async () => {
      let status = 401;
      const p = await open((turn) => (status ? { status } : paints("blue")(turn)), "max_task_retries = 0");
      const run = p.launch("--wait");
      const { needs } = await p.when("A", (entry) => entry?.needs?.kind === "auth");
      expect(needs.text).toMatch(/whilly resume/);
      expect((await p.status()).paused).toBe(true);

      status = 429;
      await p.whilly(0, "resume");
      await until("the back-off", () => of(p, "agent_set_back").some(({ setback }) => setback.kind === "transient"));
      status = null;
      expect((await run.ended).code).toBe(0);
      expect([p.landed("colour.txt"), (await p.task("A")).attempts]).toEqual(["blue", 1]);
    });

    if (mode === "headless") {
      test("a refusal names the setting, and after one nudge a question parks the task until it is answered", async () => {
        const heard = [];
        const p = await open((turn) => {
          if (!turn.afterTool) heard.push(turn.latest);
          if (turn.all.includes("make it teal")) return paints("teal")(turn);
          return heard.length === 1 && !turn.afterTool ? { shell: 'touch "$OUT/outside"' } : { text: "Which colour?" };
        });
        expect((await p.run(4)).err).toMatch(/refused.*touch.*allow/);
        expect(p.has(`${p.out}/outside`)).toBe(false);
        expect(await p.task("A")).toMatchObject({
          status: "human_loop",
          needs: { kind: "question", text: "Which colour?" },
        });
        expect(heard).toHaveLength(2);
        expect((await p.whilly(0, "send", "A", "make it teal")).out).toMatch(/queued/);
        await p.run(0);
        expect([p.landed("colour.txt"), (await p.task("A")).attempts]).toEqual(["teal", 1]);
      });
      return;
    }

    test("a permission and a question wait for the person, and steers are delivered once and kept", async () => {
      const heard = [];
      const p = await open((turn) => {
        if (!turn.afterTool) heard.push(turn.latest);
        if (turn.all.includes("make it teal")) return paints("teal")(turn);
        if (turn.latest.includes("the choices")) return { text: "Red or teal?" };
        return heard.length === 1 && !turn.afterTool ? { shell: 'touch "$OUT/outside"' } : { text: "Which colour?" };
      });
      await p.detach();
      const { pane, needs } = await p.when("A", ({ needs }) => needs?.kind === "permission");
      expect(needs.text).toContain("touch");
      await rig.approve(p, pane);
      await p.when("A", ({ needs }) => needs?.text === "Which colour?");
      expect([p.has(`${p.out}/outside`), heard.length]).toEqual([true, 2]);

      // A turn that a person starts gets no nudge, and their draft is not touched by a message.
      p.tmux("send-keys", "-t", pane, "-l", "what are the choices");
      await p.shows(pane, /what are the choices/);
      await rig.submit(p, pane);
      await p.when("A", ({ needs }) => needs?.text === "Red or teal?");
      expect(heard).toHaveLength(3);
      const steer = "!make it teal\n/and mind\nthe four\nlines @here";
      expect((await p.whilly(0, "send", "A", steer)).out).toMatch(/delivered|unconfirmed/);
      await p.ended();
      expect(heard).toHaveLength(4);
      expect(heard[3]).toContain(steer);
      expect(p.landed("colour.txt")).toBe("teal");
      const { events } = JSON.parse((await p.whilly(0, "history", "A", "--json")).out);
      expect(events.filter(({ type }) => type === "steer").map(({ text }) => text)).toEqual([
        "what are the choices",
        steer,
      ]);
    });

    test("feedback never joins a half-typed draft", async () => {
      let feedback = null;
      const p = await open((turn) => {
        if (!turn.latest.includes("may not be")) return { text: COMPLETE };
        feedback = turn.latest;
        return { text: "Stuck.\n\n<promise>BLOCKED</promise>" };
      });
      p.write(
        "whilly.toml",
        p.read("whilly.toml").replace('"sh check.sh"', `'until [ -e "$OUT/go" ]; do sleep 0.05; done; sh check.sh'`),
      );
      await p.detach();
      const { pane } = await p.when("A", ({ step }) => step === "verify");
      p.tmux("send-keys", "-t", pane, "-l", "my unfinished thought");
      await p.shows(pane, /my unfinished thought/);
      p.mark("go");
      // Either the message goes round the draft, or it waits until the draft is gone.
      const { needs } = await p.when("A", ({ needs }) => ["blocked", "draft"].includes(needs?.kind));
      await p.shows(pane, /my unfinished thought/);
      if (needs.kind === "draft") p.tmux("send-keys", "-t", pane, "C-u");
      await p.when("A", ({ status }) => status === "blocked");
      expect(feedback).not.toContain("unfinished thought");
    });
  });
}
