import type { Topic } from "./setting.ts";

export const GITHUB = {
  github_token: {
    kind: "secret",
    table: "github",
    account: "github",
    meaning: "The token for `gh`",
    names: ["WHILLY_GH_TOKEN"],
    fallbacks: ["GH_TOKEN", "GITHUB_TOKEN"],
  },
  gh_bin: { kind: "text", default: "gh", meaning: "The path of `gh`" },
  gh_prefer_keyring: { kind: "boolean", default: false, meaning: "Let `gh` use its own login" },
  github_labels: {
    kind: "ids",
    default: "whilly:ready",
    meaning:
      "The labels that an issue needs to be [imported](../guides/pull-requests.md#github-issues), unless others are named",
  },
  github_poll_seconds: { kind: "number", default: 60, meaning: "How often a watch looks for new issues" },
  close_external_tasks: { kind: "boolean", default: true, meaning: "Close a merged task in its tracker" },
  github_auto_close: { kind: "boolean", default: true, meaning: "Close a merged task's issue" },
  github_add_comments: { kind: "boolean", default: true, meaning: "Comment on a done task's issue" },
  project_board_url: {
    kind: "url",
    table: "project_board",
    example: '"https://github.com/users/you/projects/1"',
    meaning: "The GitHub project whose cards follow the tasks",
    names: ["WHILLY_PROJECT_URL"],
  },
  project_board_enabled: {
    kind: "boolean",
    table: "project_board",
    unset: "true with a `url`",
    meaning: "Move the cards",
  },
  project_board_default_repo: {
    kind: "text",
    table: "project_board",
    example: '"owner/name"',
    meaning: "The repository of the cards' issues",
  },
  project_board_status_mapping: {
    kind: "columns",
    table: "project_board",
    example: '[project_board.status_mapping]\ndone = "In Review"',
    meaning: "The column for each status",
  },
} as const satisfies Topic;
