import { Option } from "commander";
import { type Entry, json, plan, repeatable } from "./entry.ts";

export const STEERING: Entry[] = [
  {
    usage: "send <id> [text...]",
    summary: "give a task's agent a message; - reads it from stdin",
    examples: [
      'whilly send T-1 "Use port 8080"',
      "whilly send T-1 - < notes.txt",
      'whilly send --all "No new packages"',
    ],
    options: [new Option("--all", "to every agent at work; give no id"), plan()],
    action: async (id, words, options) => (await import("../send.ts")).send(id, words, options),
  },
  {
    usage: "add <text...>",
    summary: "add a task to the backlog; - reads it from stdin",
    examples: ['whilly add "Document the /health endpoint" --after T-1'],
    options: [repeatable("--after <id>", "a task that must land first"), json(), plan()],
    action: async (words, options) => (await import("../add.ts")).add(words, options),
  },
  {
    usage: "learnings",
    summary: "the lessons that agents have proposed, and those that you keep",
    examples: ["whilly learnings list"],
    commands: [
      {
        usage: "list",
        summary: "list them",
        isDefault: true,
        examples: ["whilly learnings list"],
        options: [json()],
        action: async (options) => (await import("../learnings.ts")).list(options),
      },
      {
        usage: "approve <ids...>",
        summary: "keep lessons, for every later prompt",
        examples: ["whilly learnings approve 3f9a1c"],
        action: async (ids) => (await import("../learnings.ts")).settle(ids, true),
      },
      {
        usage: "drop <ids...>",
        summary: "drop lessons, proposed or kept",
        examples: ["whilly learnings drop 3f9a1c"],
        action: async (ids) => (await import("../learnings.ts")).settle(ids, false),
      },
    ],
  },
  {
    usage: "check <id>",
    summary: "run the checks in a task's worktree now; lands nothing",
    examples: ["whilly check T-1"],
    options: [plan()],
    action: async (id, options) => (await import("../steer.ts")).onTask("check", id, options),
  },
  {
    usage: "takeover <id>",
    summary: "end a task's agent, and finish the task yourself as a handoff",
    examples: ["whilly takeover T-1"],
    options: [plan()],
    action: async (id, options) => (await import("../steer.ts")).onTask("takeover", id, options),
  },
  {
    usage: "rerun <id>",
    summary: "run a task again, with fresh attempts",
    examples: ["whilly rerun T-1", "whilly rerun T-1 --from review", 'whilly rerun T-1 --note "Say hello too"'],
    options: [
      new Option("--note <text>", "for its agent, which fixes a landed task forward; - reads it from stdin"),
      new Option("--from <step>", "keep the steps before the one with this id or kind"),
      plan(),
    ],
    action: async (id, options) => (await import("../steer.ts")).onTask("rerun", id, options),
  },
  {
    usage: "cancel <id>",
    summary: "skip a task, ending its agent and keeping its work",
    examples: ["whilly cancel T-1"],
    options: [plan()],
    action: async (id, options) => (await import("../steer.ts")).onTask("cancel", id, options),
  },
  {
    usage: "handoff",
    summary: "tasks that wait for a person",
    examples: ["whilly handoff list"],
    commands: [
      {
        usage: "list",
        summary: "list the open handoffs",
        examples: ["whilly handoff list"],
        options: [json()],
        action: async (options) => (await import("../handoff.ts")).list(options),
      },
      {
        usage: "show <id>",
        summary: "print a handoff's prompt",
        examples: ["whilly handoff show T-1"],
        options: [json(), plan()],
        action: async (id, options) => (await import("../handoff.ts")).show(id, options),
      },
      {
        usage: "complete <id>",
        summary: "report a handoff's result",
        examples: ['whilly handoff complete T-1 --message "The DNS record is set"'],
        options: [
          new Option("--status <status>", "complete, partial, failed, blocked or human_loop").default("complete"),
          new Option("--message <text>", "what was done, or what is in the way; - reads it from stdin"),
          new Option("--cost-usd <amount>", "what it cost"),
          new Option("--input-tokens <n>", "tokens read"),
          new Option("--output-tokens <n>", "tokens written"),
          new Option("--num-turns <n>", "turns taken"),
          new Option("--duration-s <seconds>", "time taken"),
          plan(),
        ],
        action: async (id, options) => (await import("../handoff.ts")).complete(id, options),
      },
    ],
  },
];
