import { Option } from "commander";
import { type Entry, json, plan, repeatable } from "./entry.ts";

/** The settings that say which tasks a backlog gives. */
export const readingOptions = (): Option[] => [
  new Option("--unit <unit>", "group: a phase or a parent is one task; task: each step is"),
  new Option("--tag <name>", "which list of a Task Master file (default: master)"),
  repeatable("--only <ids>", "run these, with their prerequisites"),
  new Option("--optional", "run the optional steps too"),
];

/** Each of these sets the setting of the same name. See `settingFlags`. */
export const settingOptions = (): Option[] => [
  ...readingOptions(),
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
  repeatable("--setup <command>", "run in each new worktree"),
  repeatable("--verify-command <name=command>", "a required check, besides `checks`"),
  new Option("--verify-timeout <seconds>", "time limit for each check (default: 600)"),
  new Option("--auto-merge <when>", "at the end: ask, yes or no (default: ask)"),
  new Option("--isolation <kind>", "worktree, copy or none (default: worktree)"),
  new Option("--worktree-dir <folder>", "where worktrees go, outside the repository"),
  new Option("--tmux-socket <name>", "use another tmux server, by socket name or path"),
  new Option("--layout <name>", "grid, focus, windows, or a .toml file (default: grid)"),
  new Option("-v, --verbose", "log every journal event, and the agents' API calls"),
  new Option("--trace", "log the agents' HTTP calls and headers, which can hold secrets"),
];

const runOptions = () => [
  new Option("--headless", "run in the foreground and print JSON lines (default with no terminal)").conflicts("detach"),
  new Option("--detach", "start the run and return"),
  new Option("--wait", "with --headless, stay when all that is left waits on a person"),
  ...settingOptions(),
];

export const RUNNING: Entry[] = [
  {
    usage: "run [backlogs...]",
    summary: "run a backlog, or continue it",
    examples: ["whilly tasks.json", "whilly run tasks.json --headless --budget-usd 10", "whilly --all"],
    options: [new Option("--all", "run every backlog that is found, in turn"), ...runOptions()],
    action: async (backlogs, options) => (await import("../run.ts")).run(backlogs, options),
  },
  {
    usage: "resume [backlog]",
    summary: "end a pause, or continue the latest plan with its flags",
    examples: ["whilly resume", "whilly resume --budget-usd 20"],
    options: [plan(), ...runOptions()],
    action: async (backlog, options) => (await import("../run.ts")).resume(backlog, options),
  },
  {
    usage: "attach [id]",
    summary: "go to the run's tmux session, or to one task's pane",
    examples: ["whilly attach", "whilly attach T-1"],
    options: [plan()],
    action: async (id, options) => (await import("../attach.ts")).attach(id, options),
  },
  {
    usage: "panel",
    summary: "show the control panel in this terminal",
    examples: ["whilly panel"],
    options: [new Option("--stage").hideHelp()],
    action: async (options) => (await import("../attach.ts")).panel(options),
  },
  {
    usage: "layout [name]",
    summary: "list the layouts, or switch the session to one",
    examples: ["whilly layout", "whilly layout focus"],
    options: [new Option("--next", "switch to the one after the present one"), json()],
    action: async (name, options) => (await import("../layout.ts")).layout(name, options),
  },
  {
    usage: "pause",
    summary: "start no new task until whilly resume",
    examples: ["whilly pause"],
    action: async () => (await import("../steer.ts")).pause(),
  },
  {
    usage: "parallel <n>",
    summary: "change how many tasks work at once, for this run",
    examples: ["whilly parallel 5"],
    action: async (n) => (await import("../steer.ts")).parallel(n),
  },
  {
    usage: "stop",
    summary: "end the run and its agents, keeping their work",
    examples: ["whilly stop"],
    action: async () => (await import("../steer.ts")).stop(),
  },
  {
    usage: "reset [backlogs...]",
    summary: "set every task to pending, keeping all commits and worktrees",
    examples: ["whilly reset tasks.json"],
    action: async (backlogs) => (await import("../reset.ts")).reset(backlogs),
  },
  {
    usage: "merge",
    summary: "bring the landed work into your branch",
    examples: ["whilly merge"],
    options: [plan()],
    action: async (options) => (await import("../steer.ts")).merge(options),
  },
  {
    usage: "controller <request>",
    summary: "the controller of a detached run",
    examples: [],
    action: async (request) => (await import("../detached-controller.ts")).detachedController(request),
  },
  {
    usage: "bridge <agent> <folder> <assignment>",
    summary: "runs a built-in agent in its pane",
    examples: [],
    action: async (agent, folder, assignment) => (await import("../bridge.ts")).bridge(agent, folder, assignment),
  },
];
