import { Command, Option } from "commander";
import { version } from "../system/package.ts";

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

/** Each of these sets the setting of the same name. See `settingFlags`. */
const settingOptions = () => [
  new Option("--agent <name>", "claude, codex, opencode, human, or a name from [agents.*]"),
  new Option("--agent-mode <mode>", "interactive, headless or auto (default: headless in a headless run)"),
  new Option("--permissions <level>", "edits, read or all (default: edits)"),
  new Option("--model <id>", "the agent's model (default: its own)"),
  new Option("--max-parallel <n>", "tasks that work at once (default: 3)"),
  new Option("--max-task-retries <n>", "attempts after the first (default: 5)"),
  new Option("--budget-usd <amount>", "stop the agents once this much is spent"),
  new Option("--task-budget-usd <amount>", "fail a task once it has spent this much"),
  new Option("--timeout <seconds>", "stop the run after this long"),
  new Option("--max-iterations <n>", "attempts that may begin in this run"),
  new Option("--setup <command>", "run in each new worktree; repeatable").argParser(collect),
  new Option("--verify-command <name=command>", "a required check, besides `checks`; repeatable").argParser(collect),
  new Option("--verify-timeout <seconds>", "time limit for each check (default: 600)"),
  new Option("--auto-merge <when>", "at the end: ask, yes or no (default: ask)"),
  new Option("--worktree-dir <folder>", "where worktrees go, outside the repository"),
  new Option("--tmux-socket <name>", "use another tmux server, by socket name or path"),
];

const runOptions = () => [
  new Option("--headless", "run in the foreground and print JSON lines (default with no terminal)").conflicts("detach"),
  new Option("--detach", "start the run and return"),
  new Option("--wait", "with --headless, stay when all that is left waits on a person"),
  ...settingOptions(),
];

const json = () => new Option("--json", "print JSON");
const plan = () => new Option("--plan <name>", "a plan other than the latest");

/** Each command's module is loaded only when it is used, which keeps the quick commands quick. */
export function buildProgram(): Command {
  const program = new Command("whilly")
    .description("Runs a backlog with coding agents in tmux panes, checks their work, and lands what passes.")
    .usage("BACKLOG [options] | COMMAND [options]")
    .version(version())
    .enablePositionalOptions()
    .showHelpAfterError("Run whilly --help for the commands, or whilly COMMAND --help for its options.")
    .exitOverride();

  function add(parent: Command, usage: string, description: string, options: Option[], hidden = false): Command {
    const command = parent.command(usage, { hidden, isDefault: usage.startsWith("run ") }).description(description);
    for (const option of options) command.addOption(option);
    return command;
  }

  add(program, "run [backlog]", "run a backlog, or continue it", runOptions()).action(async (backlog, options) =>
    (await import("./run.ts")).run(backlog, options),
  );
  add(program, "resume", "end a pause, or continue the latest plan with its flags", [plan(), ...runOptions()]).action(
    async (options) => (await import("./run.ts")).resume(options),
  );
  add(program, "attach [id]", "go to the run's tmux session, or to one task's pane", [plan()]).action(
    async (id, options) => (await import("./attach.ts")).attach(id, options),
  );
  add(program, "panel", "show the control panel in this terminal", [new Option("--stage").hideHelp()]).action(
    async (options) => (await import("./attach.ts")).panel(options),
  );
  add(program, "stop", "end the run and its agents, keeping their work", []).action(async () =>
    (await import("./steer.ts")).stop(),
  );
  add(program, "pause", "start no new task until whilly resume", []).action(async () =>
    (await import("./steer.ts")).pause(),
  );
  add(program, "send <id> <text...>", "give a task's agent a message; - reads it from stdin", [plan()]).action(
    async (id, words, options) => (await import("./steer.ts")).send(id, words, options),
  );
  add(program, "cancel <id>", "skip a task, ending its agent and keeping its work", [plan()]).action(
    async (id, options) => (await import("./steer.ts")).takeBack("cancel", id, options),
  );
  add(program, "rerun <id>", "run a task again, with fresh attempts", [plan()]).action(async (id, options) =>
    (await import("./steer.ts")).takeBack("rerun", id, options),
  );
  add(program, "history [id]", "show what has happened, steers included", [json(), plan()]).action(
    async (id, options) => (await import("./history.ts")).history(id, options),
  );
  add(program, "merge", "bring the landed work into your branch", [plan()]).action(async (options) =>
    (await import("./steer.ts")).merge(options),
  );
  add(program, "status", "show where each task stands", [json(), plan()]).action(async (options) =>
    (await import("./status.ts")).status(options),
  );
  add(program, "plan [backlog]", "show the tasks and their order; writes nothing", [json()]).action(
    async (backlog, options) => (await import("./plan.ts")).plan(backlog, options),
  );
  add(program, "validate [backlog]", "find whatever would stop a run", [json(), ...settingOptions()]).action(
    async (backlog, options) => (await import("./validate.ts")).validate(backlog, options),
  );

  const handoff = add(program, "handoff", "tasks that wait for a person", []);
  add(handoff, "list", "list the open handoffs", [json()]).action(async (options) =>
    (await import("./handoff.ts")).list(options),
  );
  add(handoff, "show <id>", "print a handoff's prompt", [json(), plan()]).action(async (id, options) =>
    (await import("./handoff.ts")).show(id, options),
  );
  add(handoff, "complete <id>", "report a handoff's result", [
    new Option("--status <status>", "complete, partial, failed, blocked or human_loop").default("complete"),
    new Option("--message <text>", "what was done, or what is in the way"),
    new Option("--cost-usd <amount>", "what it cost"),
    plan(),
  ]).action(async (id, options) => (await import("./handoff.ts")).complete(id, options));

  add(program, "controller <request>", "the controller of a detached run", [], true).action(async (request) =>
    (await import("./foreground.ts")).detachedController(request),
  );
  add(program, "bridge <agent> <folder> <assignment>", "runs a built-in agent in its pane", [], true).action(
    async (agent, folder, assignment) => (await import("./bridge.ts")).bridge(agent, folder, assignment),
  );
  return program;
}
