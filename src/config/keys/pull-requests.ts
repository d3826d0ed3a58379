import type { Topic } from "./setting.ts";

export const PULL_REQUESTS = {
  pr: {
    kind: ["off", "task", "plan"],
    default: "off",
    synonyms: { false: "off", no: "off", true: "task", yes: "task", branch: "plan" },
    meaning:
      "Deliver by [pull request](../guides/pull-requests.md): one for each `task`, one for the whole `plan`, or `off`",
    flag: ["--pr <for>", "open a pull request for each task, or one for the plan"],
  },
  pr_draft: { kind: "boolean", default: true, meaning: "Open it as a draft" },
  pr_ready: {
    kind: "boolean",
    default: false,
    meaning: "Mark a draft ready for review once its CI is green, and not only once a person has approved it",
  },
  pr_reviewers: {
    kind: "ids",
    example: '["coderabbitai", "copilot-pull-request-reviewer"]',
    meaning: "Review bots, and people without write access, whose comments the agent answers",
  },
  pr_merge: {
    kind: ["off", "squash", "merge", "rebase"],
    default: "off",
    synonyms: { false: "off", no: "off", true: "squash", yes: "squash" },
    meaning:
      "How whilly merges it once a person has approved: `squash`, `merge`, `rebase`, or `off` to leave that to you",
  },
  pr_remote: { kind: "text", default: "origin", meaning: "The git remote that is the GitHub repository" },
  pr_push_remote: {
    kind: "text",
    example: '"fork"',
    unset: "`pr_remote`",
    meaning: "The git remote that branches are pushed to, such as your fork",
  },
  mr_target: {
    kind: "text",
    example: '"main"',
    unset: "the remote's default",
    meaning: "The branch that pull requests aim at",
  },
  pr_poll_seconds: { kind: "number", default: 30, meaning: "How often an open pull request is looked at" },
  pr_ci_minutes: {
    kind: "number",
    default: 60,
    meaning: "After this long with no change, unfinished CI calls for you",
  },
} as const satisfies Topic;
