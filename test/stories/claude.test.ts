import path from "node:path";
import { expect, test } from "vitest";
import { mockModel } from "../support/mock-model.ts";
import { PACKAGE, project, task } from "../support/project.ts";
import { isAlive, until } from "../support/until.ts";

// The real Claude Code from this package's own install, with a scratch HOME, against a scripted model on loopback.

const COMPLETE = "<promise>COMPLETE</promise>";

async function withClaude(options, reply, { trusted = true } = {}) {
  const p = project(options);
  Object.assign(p.env, {
    WHILLY_AGENT_BACKEND: "claude",
    CLAUDE_BIN: path.join(PACKAGE, "node_modules/.bin/claude"),
    ANTHROPIC_BASE_URL: await mockModel(reply),
    ANTHROPIC_AUTH_TOKEN: "dummy",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
  });
  const projects = trusted ? { [p.root]: { hasTrustDialogAccepted: true } } : {};
  p.write(`${p.home}/.claude.json`, JSON.stringify({ hasCompletedOnboarding: true, projects }));
  return p;
}

const write = ({ all }, file, content) => ({
  tool: "Write",
  input: { file_path: `${/Work only in (\S+), a git/.exec(all)[1]}/${file}`, content },
});
const afterTool = ({ latest }) => latest.includes("[tool result]");
const agentLaunches = (p) => p.events().filter(({ type, role }) => type === "terminal_planned" && role === "agent");
const atTrustDialog = ({ needs }) => /trust this repository/.test(needs?.text);
const needsRaised = (p) => p.events().filter(({ type }) => type === "need_raised");

async function typeInto(p, terminal, pane, text) {
  terminal.type(text);
  await p.shows(pane, text);
  terminal.type("\r");
}

test("it edits, fails a check, hears of it in the same conversation, takes a typed steer, and lands", async () => {
  let heard = null;
  const p = await withClaude(
    {
      tasks: [task("A", { description: "Paint the shed" })],
      files: { "check.sh": 'grep -qv red colour.txt || { echo "the shed may not be $(cat colour.txt)"; exit 1; }' },
      settings: 'checks = ["sh check.sh"]',
    },
    (turn) => {
      if (afterTool(turn)) return { text: `Painted it.\n\n${COMPLETE}` };
      const steer = /make it (\w+)/.exec(turn.latest);
      if (steer) return write(turn, "colour.txt", `${steer[1]}\n`);
      if (!turn.latest.includes("may not be red")) return write(turn, "colour.txt", "red\n");
      heard = turn;
      return { text: "Red is refused.\n\nWhich colour would you like?" };
    },
  );
  await p.detach();
  const { pane, needs, attempts } = await p.when("A", ({ needs }) => needs?.kind === "question");
  expect(needs.text).toBe("Which colour would you like?");
  expect(attempts).toBe(2);
  expect(heard.all).toContain("Paint the shed");
  expect(heard.latest).not.toContain("Paint the shed");

  const terminal = p.onTerminal(["attach", "A"]);
  await until("the attach", () => p.tmux("list-clients", "-F", "#{pane_id}") === pane);
  await typeInto(p, terminal, pane, "make it green");
  expect(await p.ended()).toMatchObject({ exitCode: 0 });
  expect(p.landed("colour.txt")).toBe("green");
  expect(await p.task("A")).toMatchObject({ status: "done", verified: true, attempts: 2 });
  expect(agentLaunches(p)).toHaveLength(1);
  expect(p.git("log", "-1", "--format=%b", "whilly/tasks/landed")).toContain("Painted it.");
  expect(p.files()).toEqual(["check.sh", "colour.txt", "tasks.json", "whilly.toml"]);
});

test("the trust dialog is shown once as needing the person, and is left for them to answer", async () => {
  const p = await withClaude(
    { tasks: [task("A"), task("B"), task("C")] },
    (turn) => (afterTool(turn) ? { text: COMPLETE } : write(turn, `${/# Task (\w)/.exec(turn.all)[1]}.txt`, "x")),
    { trusted: false },
  );
  await p.detach();
  const asking = await until("the dialog", async () => (await p.status()).tasks.find(atTrustDialog));
  expect(asking.needs.kind).toBe("dialog");
  await p.shows(asking.pane, /❯.*No, exit/);
  expect(agentLaunches(p)).toHaveLength(1);

  p.tmux("send-keys", "-t", asking.pane, "Down");
  await p.shows(asking.pane, /❯.*Yes/);
  p.tmux("send-keys", "-t", asking.pane, "Enter");
  expect(await p.ended()).toMatchObject({ exitCode: 0 });
  expect(p.files()).toEqual(expect.arrayContaining(["A.txt", "B.txt", "C.txt"]));
  expect(needsRaised(p).filter(({ need }) => atTrustDialog({ needs: need }))).toHaveLength(1);
});

test("refusing the trust dialog stops the run instead of failing the backlog", async () => {
  const p = await withClaude({ tasks: [task("A"), task("B")] }, () => ({ text: COMPLETE }), { trusted: false });
  const run = p.launch();
  const { pane } = await until("the dialog", async () => (await p.status()).tasks.find(atTrustDialog));
  await p.shows(pane, /❯.*No, exit/);
  p.tmux("send-keys", "-t", pane, "Enter");
  const { code, err } = await run.ended;
  expect(code).toBe(4);
  expect(err).toMatch(/before it began work/);
  expect(await p.statuses()).toEqual({ A: "in_progress", B: "in_progress" });
  expect(agentLaunches(p)).toHaveLength(1);
});

test("it runs the checks and local git unasked, and anything else waits for the person", async () => {
  const commands = ["sh check.sh", "git commit --allow-empty -m mine", "node -e \"fs.writeFileSync('n.txt', 'n')\""];
  const p = await withClaude({ files: { "check.sh": "true" }, settings: 'checks = ["sh check.sh"]' }, () =>
    commands.length > 0 ? { tool: "Bash", input: { command: commands.shift() } } : { text: COMPLETE },
  );
  await p.detach();
  const { pane, needs } = await p.when("A", ({ needs }) => needs?.kind === "permission");
  expect(needs.text).toContain("node -e");
  await p.shows(pane, /❯.*Yes/);
  p.tmux("send-keys", "-t", pane, "Enter");
  await p.ended();
  expect(p.landed("n.txt")).toBe("n");
  expect(needsRaised(p).filter(({ need }) => need.kind === "permission")).toHaveLength(1);
});

test("feedback does not join what the person has half typed", async () => {
  let feedback = null;
  const p = await withClaude(
    { settings: `checks = ['until [ -e "$OUT/go" ]; do sleep 0.05; done; echo broken-$((1+1)); false']` },
    (turn) => {
      if (!turn.latest.includes("broken-2")) return { text: COMPLETE };
      feedback = turn.latest;
      return { text: "What now?" };
    },
  );
  await p.detach();
  const { pane } = await p.when("A", ({ step }) => step === "verify");
  p.tmux("send-keys", "-t", pane, "-l", "my unfinished thought");
  await p.shows(pane, /my unfinished thought/);
  p.mark("go");
  await p.when("A", ({ needs }) => needs?.text === "What now?");
  expect(feedback).not.toContain("unfinished thought");
  await p.shows(pane, /my unfinished thought/);
});

test("a result counts while a background shell still runs, and that shell ends with the task", async () => {
  const p = await withClaude(
    {
      settings: 'checks = ["sh serve.sh"]',
      files: { "serve.sh": '[ -e "$OUT/pid" ] || { echo $$ > "$OUT/pid"; exec sleep 600; }' },
    },
    async (turn) => {
      if (!afterTool(turn)) return { tool: "Bash", input: { command: "sh serve.sh", run_in_background: true } };
      await p.marked("pid");
      return { text: COMPLETE };
    },
  );
  await p.run(0);
  expect(isAlive(Number(p.shared("pid")))).toBe(false);
});

test("a rejected key is shown as needing the person", async () => {
  const p = await withClaude({}, () => ({ status: 401 }));
  await p.detach();
  const { needs, status } = await p.when("A", ({ needs }) => /stopped/.test(needs?.text));
  expect(needs.text).toMatch(/login|401/);
  expect(status).toBe("in_progress");
});
