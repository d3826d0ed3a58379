import { Option } from "commander";
import { type Entry, json, plan } from "./entry.ts";
import { settingOptions } from "./flags.ts";

export const runOptions = (): Option[] => [
  new Option("--headless", "run in the foreground and print JSON lines (default with no terminal)").conflicts("detach"),
  new Option("--detach", "start the run and return"),
  new Option("--wait", "with --headless, stay when all that is left waits on a person"),
  new Option("-y, --yes", "skip the screen before a first run, and use the checks and set-up that it would detect"),
  ...settingOptions(),
];

export const RUNNING: Entry[] = [
  {
    usage: "run [backlogs...]",
    summary: "run a backlog, or continue it",
    isDefault: true,
    examples: ["whilly tasks.json", "whilly run tasks.json --headless --budget-usd 10", "whilly --all"],
    options: [new Option("--all", "run every backlog that is found, in turn"), ...runOptions()],
    action: async (backlogs, options) => (await import("../trust/run.ts")).run(backlogs, options),
  },
  {
    usage: "do [text...]",
    summary: "give an agent a worktree and a pane now, with no backlog; - reads the text from stdin",
    examples: ['whilly do "Fix the login flake"', "whilly do", 'whilly do "Update the README" --detach --json'],
    options: [new Option("--detach", "start the job and return"), json(), ...settingOptions()],
    action: async (words, options) => (await import("../do.ts")).quickJob(words, options),
  },
  {
    usage: "resume [backlog]",
    summary: "end a pause, or continue the latest plan with its flags",
    examples: ["whilly resume", "whilly resume --budget-usd 20"],
    options: [plan(), ...runOptions()],
    action: async (backlog, options) => (await import("../run/index.ts")).resume(backlog, options),
  },
  {
    usage: "attach [id]",
    forTasks: "underWay",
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
    examples: ["whilly merge", "whilly merge --through T-4"],
    options: [
      new Option("--through <id>", "only what had landed by the time that this task did"),
      new Option("--by-agent", "if it conflicts or fails a check, make that a task for an agent").conflicts("through"),
      plan(),
    ],
    action: async (options) => (await import("../steer.ts")).merge(options),
  },
  {
    usage: "controller <request>",
    summary: "the controller of a detached run",
    examples: [],
    action: async (request) => (await import("../run/detached-controller.ts")).detachedController(request),
  },
  {
    usage: "bridge <agent> <folder> <assignment>",
    summary: "runs a built-in agent in its pane",
    examples: [],
    action: async (agent, folder, assignment) => (await import("../bridge.ts")).bridge(agent, folder, assignment),
  },
];
