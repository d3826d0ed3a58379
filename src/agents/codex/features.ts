import type { Feature } from "../../ports/adapter.ts";

export const FEATURES = {
  // The program of 0.153.0 holds `token_usage_record`, and that of 0.152.1 does not. The hooks and
  // settings that whilly passes are older, and need no entry.
  usage: { name: "a record of each call's tokens, to hold spending limits", since: "0.153.0" },
  // The program of 0.156.0 holds the flag, and that of 0.155.1 does not. Until then any `-c` keeps Codex
  // off the shared server (`can_reuse_implicit_local_daemon` in its source).
  noDaemon: { name: "--no-daemon", since: "0.156.0", without: null },
  // `codex exec` 0.172.0 runs with the approval policy "never", whatever it is given. No release between was tried.
  headlessRequests: {
    name: "permission requests when headless",
    since: "0.177.3",
    without: "a headless agent cannot take the checks, local git or the commands in allow out of its sandbox",
  },
} satisfies Record<string, Feature>;
