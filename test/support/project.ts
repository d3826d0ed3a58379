import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import xterm from "@xterm/headless";
import pty from "node-pty";
import { expect, onTestFinished } from "vitest";
import { status } from "../../src/app/status.ts";
import { Journal } from "../../src/journal/journal.ts";
import { readState } from "../../src/journal/reader.ts";
import { endTree } from "../../src/system/processes.ts";
import { until } from "./until.ts";

export const PACKAGE = path.resolve(import.meta.dirname, "../..");
export const WHILLY = path.join(PACKAGE, "bin/whilly.js");

/** What every scripted agent can use. `$OUT` is a folder that it shares with the test. */
const AGENT_LIBRARY = `#!/bin/sh
ID=$WHILLY_TASK_ID
echo "$$ $ID" >> "$OUT/starts"
cat "$WHILLY_PROMPT_FILE" > "$OUT/prompt.$WHILLY_ATTEMPT.$(printf %s "$ID" | tr / _)"
finish() { printf '{"status": "%s", "message": "%s"}' "\${1:-complete}" "$2" > "$WHILLY_RESULT_FILE"; }
tell() { printf '%s\\n' "$1" >> "$WHILLY_SIGNAL_FILE"; }
mark() { : > "$OUT/$1"; }
await() { until [ -e "$OUT/$1" ]; do [ -d "$OUT" ] || exit 99; sleep 0.05; done; }
edit() { echo "made by $ID" > "$ID.txt"; }
`;

export const task = (id, more = {}) => ({ id, description: `Make ${id}`, ...more });

/**
 * A scratch folder with its own HOME and tmux server. Nothing of the caller's environment but PATH gets in. With `disk`,
 * the project and its worktrees are in that folder.
 */
export function sandbox(name = "repo", disk = undefined) {
  const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "wt-")));
  const onDisk = disk ? fs.realpathSync(fs.mkdtempSync(path.join(disk, "wt-"))) : top;
  const [root, out, home] = [path.join(onDisk, name), path.join(top, "out"), path.join(top, "home")];
  for (const folder of [root, out, home]) fs.mkdirSync(folder);
  const env = {
    PATH: `${PACKAGE}/test/support/bin:${process.env.PATH}`,
    HOME: home,
    TMUX_TMPDIR: top,
    OUT: out,
    LANG: "C.UTF-8",
    TERM: "xterm-256color",
    WHILLY_TEST_BOX: top,
    ...(disk && { WHILLY_WORKTREE_DIR: onDisk }),
  };
  const run = (program, args, cwd = root) =>
    execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  const at = (file) => path.resolve(root, file);

  const box = {
    top,
    root,
    out,
    home,
    env,
    write(file, text, mode = undefined) {
      fs.mkdirSync(path.dirname(at(file)), { recursive: true });
      fs.writeFileSync(at(file), text, { mode });
    },
    read: (file) => fs.readFileSync(at(file), "utf8"),
    has: (file) => fs.existsSync(at(file)),
    git: (...args) => run("git", args),
    tmux: (...args) => run("tmux", args),
    sessions() {
      try {
        return box.tmux("list-sessions", "-F", "#{session_name}").split("\n").filter(Boolean);
      } catch {
        return [];
      }
    },

    start(args, { cwd = root, program = process.execPath, script = [WHILLY] } = {}) {
      const child = spawn(program, [...script, ...args], {
        cwd,
        env,
        stdio: ["ignore", "pipe", "pipe"],
        detached: true,
      });
      const running = { child, out: "", err: "", ended: null };
      child.stdout.setEncoding("utf8").on("data", (text) => (running.out += text));
      child.stderr.setEncoding("utf8").on("data", (text) => (running.err += text));
      running.ended = new Promise((resolve) =>
        child.on("close", (code) => resolve({ code, out: running.out, err: running.err })),
      );
      return running;
    },
    /** Runs whilly to its end, and expects this exit code. */
    async whilly(code, ...args) {
      const result = await box.start(args).ended;
      expect(result.code, `whilly ${args.join(" ")}\n${result.err}`).toBe(code);
      return result;
    },
    /** Runs a program on a real terminal. */
    terminal(argv, { cols = 160, rows = 40 } = {}) {
      const child = pty.spawn(argv[0], argv.slice(1), { cols, rows, cwd: root, env, name: env.TERM });
      const emulator = new xterm.Terminal({ cols, rows, allowProposedApi: true });
      const line = (row) => emulator.buffer.active.getLine(emulator.buffer.active.baseY + row);
      const terminal = {
        text: "",
        type: (keys) => child.write(keys),
        hangUp: () => child.destroy(),
        resize(c, r) {
          emulator.resize(c, r);
          child.resize(c, r);
        },
        screen: () =>
          Array.from({ length: emulator.rows }, (_, row) =>
            line(row).translateToString(true, 0, emulator.cols).trimEnd(),
          ).join("\n"),
        shows: (pattern) =>
          until(`${pattern} on the terminal`, () => terminal.screen().match(pattern), terminal.screen),
        lacks: (pattern) =>
          until(`no ${pattern} on the terminal`, () => !pattern.test(terminal.screen()), terminal.screen),
        /** The first cell of this text. It must be ASCII, and so must all that stands before it on its line. */
        find(text) {
          const lines = terminal.screen().split("\n");
          const row = lines.findLastIndex((shown) => shown.includes(text));
          const column = lines[row].indexOf(text);
          return { row, column, cell: line(row).getCell(column) };
        },
        click(text) {
          const { row, column } = terminal.find(text);
          child.write(`\x1b[<0;${column + 1};${row + 1}M\x1b[<0;${column + 1};${row + 1}m`);
        },
        ended: null,
      };
      child.onData((data) => {
        terminal.text += data;
        emulator.write(data);
      });
      terminal.ended = new Promise((resolve) => child.onExit(({ exitCode }) => resolve(exitCode)));
      return terminal;
    },
    /** Runs whilly on a terminal. The shell lingers, because node-pty can lose what is printed just before an exit. */
    onTerminal: (args, size = undefined) =>
      box.terminal(
        ["/bin/sh", "-c", '"$@"; echo "exit code $?"; read -r _', "sh", process.execPath, WHILLY, ...args],
        size,
      ),
  };

  box.write(
    `${home}/.gitconfig`,
    "[user]\n\tname = Test\n\temail = test@example.com\n[init]\n\tdefaultBranch = main\n",
  );
  onTestFinished(async () => {
    await endTree({ marker: `WHILLY_TEST_BOX=${top}` }, 0);
    if (process.env.KEEP) console.log(`kept ${top}`);
    else for (const folder of [top, onDisk]) fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });
  return box;
}

/** A committed repository with a backlog, and a shell script as its agent. */
export function project({
  tasks = [task("A")],
  agent = "edit; finish",
  interactive = false,
  settings = "",
  files = {},
  name = "repo",
  backlog = "tasks.json",
  disk = undefined,
} = {}) {
  const box = sandbox(name, disk);
  const script = path.join(box.top, "agent.sh");
  box.write(script, `${AGENT_LIBRARY}${agent}\n`, 0o755);
  const agentTable = `[agents.script]\ncommand = [${JSON.stringify(script)}]\ninteractive = ${interactive}\n`;
  box.write("whilly.toml", `agent_backend = "script"\nresource_check_enabled = false\n${settings}\n${agentTable}`);
  if (!(backlog in files)) box.write(backlog, `${JSON.stringify({ tasks }, null, 2)}\n`);
  for (const [file, text] of Object.entries(files)) box.write(file, text);
  box.git("init", "--quiet");
  box.git("add", "--all");
  box.git("commit", "--quiet", "--message", "Start");
  const landedBranch = `whilly/${backlog.replace(/\.\w+$/, "")}/landed`;

  const p = {
    ...box,
    run: (code, ...args) => box.whilly(code, "run", backlog, "--headless", ...args),
    launch: (...args) => box.start(["run", backlog, "--headless", ...args]),
    detach: (...args) => box.whilly(0, "run", backlog, "--detach", ...args),
    /** What `status --json` prints. Stories ask so often that a process for each answer would double their time. */
    status: () => status({ folder: box.root }, {}),
    task: async (id) => (await p.status()).tasks.find((entry) => entry.id === id),
    statuses: async () => Object.fromEntries((await p.status()).tasks.map(({ id, status }) => [id, status])),
    /** Waits until the task's entry in `status --json` passes the test, and returns it. */
    when: (id, holds) =>
      until(
        `${id}: ${holds}`,
        async () => {
          const entry = await p.task(id);
          return holds(entry) && entry;
        },
        async () => JSON.stringify(await p.status(), null, 1),
      ),
    ended: () => until("the run to end", () => readState(box.root).run?.end),
    events() {
      const journal = Journal.read(path.join(box.root, ".whilly/journal.db"));
      const events = journal.eventsAfter(0);
      journal.close();
      return events;
    },
    /** The lines of `whilly_events.jsonl` whose event starts so. */
    logged: (start) =>
      box
        .read("whilly_logs/whilly_events.jsonl")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
        .filter(({ event }) => event.startsWith(start)),
    mark: (flag) => box.write(path.join(box.out, flag), ""),
    marked: (flag) => until(`the mark ${flag}`, () => box.has(path.join(box.out, flag))),
    shared: (file) => box.read(path.join(box.out, file)),
    prompt: (id, attempt = 1) => p.shared(`prompt.${attempt}.${id}`),
    /** The pids of the agents started so far. */
    starts: (id = undefined) =>
      (box.has(`${box.out}/starts`) ? p.shared("starts").trim().split("\n") : [])
        .filter((line) => id === undefined || line.endsWith(` ${id}`))
        .map((line) => Number.parseInt(line, 10)),
    files: (ref = landedBranch) => box.git("ls-tree", "-r", "--name-only", "-z", ref).split("\0").filter(Boolean),
    landed: (file) => (p.files().includes(file) ? box.git("show", `${landedBranch}:${file}`) : null),
    screen: (pane) => box.tmux("capture-pane", "-p", "-t", pane),
    shows: (pane, pattern) =>
      until(
        `${pattern} on the screen`,
        () => p.screen(pane).match(pattern),
        () => p.screen(pane),
      ),
    editBacklog(change) {
      const plan = JSON.parse(box.read(backlog));
      change(plan.tasks);
      box.write(`${backlog}.new`, `${JSON.stringify(plan, null, 2)}\n`);
      fs.renameSync(path.join(box.root, `${backlog}.new`), path.join(box.root, backlog));
    },
  };
  return p;
}
