import type { Topic } from "./setting.ts";

export const JIRA = {
  jira_enabled: {
    kind: "boolean",
    table: "jira",
    default: false,
    meaning: "Keep the tasks' [tickets](../guides/pull-requests.md#jira) up to date",
  },
  jira_server_url: {
    kind: "url",
    table: "jira",
    example: '"https://example.atlassian.net"',
    meaning: "The Jira server",
    fallbacks: ["JIRA_SERVER_URL"],
  },
  jira_username: {
    kind: "text",
    table: "jira",
    example: '"you@example.com"',
    meaning: "The Jira login",
    fallbacks: ["JIRA_USERNAME"],
  },
  jira_token: {
    kind: "secret",
    table: "jira",
    account: "jira",
    sentTo: "jira_server_url",
    meaning: "The Jira API token",
    names: ["WHILLY_JIRA_API_TOKEN"],
    fallbacks: ["JIRA_API_TOKEN"],
  },
  jira_auth_scheme: {
    kind: ["basic", "bearer"],
    table: "jira",
    default: "basic",
    meaning: "`basic` or `bearer`",
    fallbacks: ["JIRA_AUTH_SCHEME"],
  },
  jira_api_version: {
    kind: ["2", "3", "latest"],
    table: "jira",
    default: "3",
    meaning: "`2`, `3` or `latest`",
    fallbacks: ["JIRA_API_VERSION"],
  },
  jira_verify_ssl: {
    kind: "boolean",
    table: "jira",
    default: true,
    meaning: "Check the server's certificate",
    fallbacks: ["JIRA_VERIFY_SSL"],
  },
  jira_ca_file: {
    kind: "text",
    table: "jira",
    example: '"~/company-ca.pem"',
    meaning: "Certificates to trust",
    fallbacks: ["JIRA_CA_FILE"],
  },
  jira_auto_close: { kind: "boolean", table: "jira", default: true, meaning: "Close a merged task's ticket" },
  jira_add_comments: {
    kind: "boolean",
    table: "jira",
    default: true,
    meaning: "Comment on a done task's ticket",
  },
  jira_transition_to: { kind: "text", table: "jira", default: "Done", meaning: "The transition that closes it" },
  jira_enable_board_sync: {
    kind: "boolean",
    table: "jira",
    unset: "as `enabled`",
    meaning: "Move tickets as their tasks move",
  },
  jira_status_mapping: {
    kind: "columns",
    table: "jira",
    example: '[jira.status_mapping]\ndone = "Code Review"',
    meaning: "The transition for each status",
  },
  jira_transition_fields: {
    kind: "fields",
    table: "jira",
    example: '[jira.transition_fields]\nResolution = "Done"',
    meaning:
      "Values for the [fields that a transition asks for](../guides/pull-requests.md#fields-that-a-transition-requires)",
  },
} as const satisfies Topic;
