import type { Topic } from "./setting.ts";

export const REVIEW = {
  profile: {
    kind: "text",
    default: "generic",
    meaning: "A built-in [profile](../guides/pipelines.md#profiles), or a file",
    flag: ["--profile <name>", "a built-in profile, or a file"],
    reading: true,
  },
  review: {
    kind: "boolean",
    default: false,
    meaning: "Every task needs a person's [approval](../guides/merging.md#approval)",
    flag: ["--review", "every task needs your approval"],
  },
  review_before: {
    kind: ["land", "pr", "merge"],
    default: "land",
    synonyms: { done: "land" },
    meaning: "What waits for that approval: the landing (`land`), the pull request's opening (`pr`) or the `merge`",
    flag: ["--review-before <what>", "what waits for it: land, pr or merge"],
  },
  max_in_review: { kind: "count", default: 0, meaning: "No task starts while this many await review; 0 is no limit" },
  protected: {
    kind: "commands",
    example: '["test/**", ".github/"]',
    meaning: "Paths, as in `.gitignore`, whose change needs approval even with review off",
  },
  trusted_urls: {
    kind: "ids",
    example: '["https://example.atlassian.net"]',
    meaning: "Servers to which a repository's settings may send your tokens. It counts only outside the repository.",
  },
  shell_deny_patterns: {
    kind: "commands",
    example: '["terraform destroy", "kubectl +delete"]',
    meaning:
      "Regular expressions for the [shell guard](../guides/checks.md#the-shell-guard) to refuse: a list, or one text with commas between them",
  },
} as const satisfies Topic;
