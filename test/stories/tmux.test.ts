import { expect, test } from "vitest";
import { project, task, WHILLY } from "../support/project.ts";
import { until } from "../support/until.ts";

const ASKS = 'echo "$ID asks"; read -r answer; echo "$answer" > "$ID.txt"; finish; await never';

const focused = (p) => p.tmux("list-clients", "-F", "#{pane_id}");
const focusReaches = (p, pane) => until(`the focus on ${pane}`, () => focused(p) === pane);
const beside = (p, panel) =>
  p
    .tmux("list-panes", "-t", panel, "-F", "#{pane_id} #{pane_width}")
    .split("\n")
    .map((row) => row.split(" "));

/** The status, once the controller is up and each task has its pane. */
const allStarted = (p) =>
  until("every pane", async () => {
    const status = await p.status();
    return status.running && status.tasks.every(({ pane }) => pane) && status;
  });

test("on a terminal: the panel, Enter to an agent, a steer, the way back, and the merge question", async () => {
  const p = project({
    tasks: [task("A", { description: "修正 {red-fg}x{/} 🚀 #(id)" }), task("B")],
    interactive: true,
    settings: 'checks = ["true"]',
    agent: ASKS,
  });
  const terminal = p.onTerminal(["tasks.json", "--yes"], { cols: 200, rows: 50 });
  const { panel, tasks } = await allStarted(p);
  await until("both agents beside the panel", () => beside(p, panel).length === 3);
  await p.shows(panel, /› ● A 修正 \{red-fg\}x\{\/\} 🚀 #\(id\)\n +working +[▁▆]+ +\d+s/);
  await focusReaches(p, panel);

  terminal.type(":watch\r");
  await p.shows(panel, /A has no check or set-up running/);
  const width = () => p.tmux("display", "-p", "-t", panel, "#{pane_width}");
  terminal.type("l");
  await until("the log to take the window", () => width() === "200");
  terminal.type("q");
  await until("the agents to be back", () => width() !== "200");
  terminal.type("j");
  await p.shows(panel, /› ● B/);
  terminal.type("\r");
  await focusReaches(p, tasks[1].pane);
  await terminal.shows(/Ctrl-Q: back to the panel/);
  terminal.type("\x11");
  await focusReaches(p, panel);
  terminal.type("\r");
  await focusReaches(p, tasks[1].pane);
  await terminal.shows(/Ctrl-Q: back to the panel/);
  terminal.click("Ctrl-Q");
  await focusReaches(p, panel);
  terminal.type("k");
  await p.shows(panel, /› ● A/);
  terminal.type("\r");
  await focusReaches(p, tasks[0].pane);
  terminal.type("typed by hand\r");
  p.tmux("send-keys", "-t", tasks[1].pane, "Enter");

  await p.shows(panel, /Merge 2 landed tasks into main\?\n y yes/);
  terminal.type("y");
  await p.shows(panel, /Merged 2 tasks into main/);
  expect(p.read("A.txt")).toBe("typed by hand\n");
  terminal.type("q");
  await until("the summary", () => /2 merged.*exit code 0/s.test(terminal.text));
  expect(p.sessions()).toEqual([]);
});

test("leaving stops nothing, a closed panel comes back, and :stop stops the run", async () => {
  const p = project({ agent: ASKS });
  await p.detach();
  p.tmux("kill-pane", "-t", (await allStarted(p)).panel);
  const first = p.onTerminal(["attach"]);
  const { panel } = await until("a new panel", () => p.status().then((status) => status.panel && status));
  await p.shows(panel, /Make A/);
  await focusReaches(p, panel);
  first.type("q");
  await until("the farewell", () => /The run goes on.*exit code 0/s.test(first.text));

  const second = p.onTerminal(["tasks.json"]);
  await focusReaches(p, panel);
  second.type(":stop\r");
  await p.shows(panel, /Stop the run and its agents/);
  second.type("y");
  expect(await p.ended()).toMatchObject({ exitCode: 130 });
  await p.shows(panel, /stopped.*To go on: R, or whilly resume/s);
  p.tmux("detach-client", "-s", (await p.status()).session);
  await until("the session to end", () => p.sessions().length === 0);
});

test("inside tmux the client is switched, and the user's own session and options stay as they were", async () => {
  const p = project({ agent: ASKS });
  const habits = [
    "base-index 1",
    "pane-base-index 1",
    "remain-on-exit on",
    "default-shell /bin/sh",
    "default-command 'exit 1'",
    "prefix C-a",
  ];
  p.write(
    `${p.home}/.tmux.conf`,
    `${habits.map((habit) => `set -g ${habit}\n`).join("")}bind -n M-h display "a habit; of theirs"\n`,
  );
  const terminal = p.terminal(["tmux", "new-session", "-s", "mine", "/bin/sh", "-i"]);
  await until("the user's session", () => p.tmux("list-clients", "-F", "#{session_name}") === "mine");
  const theirs = () =>
    [
      ["show-options", "-g"],
      ["show-options", "-gw"],
      ["show-options", "-s"],
      ["list-keys", "-T", "root"],
      ["list-keys", "-T", "prefix"],
      ["show-options", "-t", "=mine:"],
      ["list-panes", "-s", "-t", "=mine", "-F", "#{pane_id}"],
    ].map((args) => p.tmux(...args));
  const [before, keysBefore] = [theirs(), p.tmux("list-keys")];

  terminal.type(`"${process.execPath}" "${WHILLY}" tasks.json --yes --auto-merge no\r`);
  const { panel, tasks } = await allStarted(p);
  await focusReaches(p, panel);
  await until("the way back", () => /whilly-\S+ +C-q/.test(p.tmux("list-keys")));
  expect(p.tmux("list-keys")).toMatch(/whilly-\S+ +M-h +display-message "a habit; of theirs"/);
  expect(theirs()).toEqual(before);
  p.tmux("send-keys", "-t", tasks[0].pane, "Enter");
  await p.shows(panel, /✓ finished/);
  expect(p.screen(panel)).not.toContain("y yes");
  terminal.type("q");
  await until(
    "the way home, and the session's end",
    () => `${p.tmux("list-clients", "-F", "#{session_name}")} ${p.sessions()}` === "mine mine",
  );
  expect(p.tmux("list-keys")).toBe(keysBefore);
});

test("in a small terminal any of many agents can be brought in, and stays readable", async () => {
  const p = project({
    tasks: [..."ABCDEFGH"].map((id) => task(id)),
    settings: 'max_parallel = 8\ntmux_socket = "default"',
    agent: ASKS,
  });
  await p.detach();
  const { panel, tasks } = await allStarted(p);
  const terminal = p.onTerminal(["attach", "H"], { cols: 80, rows: 24 });
  await focusReaches(p, tasks[7].pane);
  await until("one agent beside the panel", () => `${beside(p, panel)}` === `${panel},32,${tasks[7].pane},47`);

  terminal.resize(220, 60);
  await until("room for all", () => beside(p, panel).length === 9);
  expect(Math.min(...beside(p, panel).map(([, width]) => Number(width)))).toBeGreaterThanOrEqual(60);
  expect(focused(p)).toBe(tasks[7].pane);
});

test("a new pane never takes the focus, and the session outlives a destroy-unattached habit", async () => {
  const p = project({ agent: ASKS });
  p.write(`${p.home}/.tmux.conf`, "set -g destroy-unattached on\n");
  await p.detach();
  const { panel, tasks } = await allStarted(p);
  p.onTerminal(["attach", "A"], { cols: 200, rows: 50 });
  await focusReaches(p, tasks[0].pane);
  p.editBacklog((list) => list.push(task("B")));
  await until("the new pane", () => beside(p, panel).length === 3);
  expect(focused(p)).toBe(tasks[0].pane);
  expect((await p.whilly(64, "attach", "Z")).err).toMatch(/no task "Z".*A, B/);
  expect((await p.whilly(0, "attach")).out).toMatch(/tmux -S \S+ attach -t whilly-repo-/);
});

test("layouts switch live, borders and the status line follow the run, and n jumps to the oldest call", async () => {
  const p = project({
    tasks: [task("A"), task("B", { description: "Ask #[fg=red] #{session_name}" }), task("C")],
    agent: `tell '{"type":"usage","cost_usd":0.5}'; [ $ID = B ] && tell '{"type":"waiting","text":"Which port?"}'; ${ASKS}`,
  });
  p.env.XDG_CONFIG_HOME = `${p.home}/.config`;
  p.write(`${p.home}/.config/whilly/layouts/pair.toml`, "\uFEFF[Agents]\r\nmost = 2\r\n");
  const terminal = p.onTerminal(["tasks.json", "--yes", "--layout", "focus"], { cols: 200, rows: 50 });
  const { panel, tasks } = await allStarted(p);
  const [a, b, c] = tasks.map(({ pane }) => pane);
  const stage = (...panes) =>
    until(`${panes} beside the panel`, () => `${beside(p, panel).map(([id]) => id)}` === `${[panel, ...panes]}`);

  await terminal.shows(/1 needs you +0\/3 done/);
  terminal.type("gj");
  await terminal.shows(/B · author \(script\) · NEEDS YOU: question · \$0\.50 · Ask # \[fg=red\] #\{session_name\}/);
  await stage(b);
  terminal.type("k");
  await stage(a);
  terminal.type("G");
  await stage(c);
  expect(focused(p)).toBe(panel);

  terminal.type(":layout\r");
  await until("the next layout", async () => JSON.parse((await p.whilly(0, "layout", "--json")).out).layout === "grid");
  await until("all three", () => beside(p, panel).length === 4);
  await p.whilly(0, "layout", "pair");
  expect(beside(p, panel).length).toBe(3);
  await p.whilly(0, "layout", "Windows");
  await stage();
  expect((await p.whilly(64, "layout", "focsu")).err).toMatch(/Did you mean focus\?/);

  terminal.type("n");
  await focusReaches(p, b);
  await terminal.shows(/B · .*NEEDS YOU.*\nB asks/);
  terminal.type("\x1b[24~");
  await focusReaches(p, panel);
  terminal.type(":shell\r");
  await terminal.shows(/B · shell/);
  terminal.type('echo "in $PWD"; exit\r');
  await focusReaches(p, panel);
});

test("a headless run's panel starts when someone arrives, even by tmux's own attach", async () => {
  const p = project({ agent: "await go; edit; finish" });
  const run = p.launch();
  await p.when("A", (entry) => entry?.pane);
  const { panel, session } = await p.status();
  await p.shows(panel, /starts when you attach/);
  await p.terminal(["tmux", "attach", "-t", session]).shows(/Make A/);
  expect(p.tmux("show-hooks", "-t", session)).not.toContain("wait-for");
  p.mark("go");
  expect((await run.ended).code).toBe(0);
});

test("a panel from before an upgrade is started anew in its pane, and the agents stay", async () => {
  const p = project({ agent: "await go; edit; finish" });
  await p.detach();
  const before = await allStarted(p);
  const pidOfPanel = () => p.tmux("display", "-p", "-t", before.panel, "#{pane_pid}");
  const attach = () => p.onTerminal(["attach"], { cols: 200, rows: 50 }).shows(/› ● A/);
  const first = pidOfPanel();
  await attach();
  expect(pidOfPanel()).toBe(first);

  p.tmux("set-option", "-p", "-u", "-t", before.panel, "@whilly_build");
  await attach();
  expect(pidOfPanel()).not.toBe(first);
  expect(await p.status()).toMatchObject({ panel: before.panel, tasks: [{ pane: before.tasks[0].pane }] });
});
