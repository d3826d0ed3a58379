import { mockResponses, USAGE } from "./codex-model.ts";
import { CALL_USD } from "./contract.ts";
import { installed } from "./installed.ts";

const price = (share, tokens) => (CALL_USD * share * 1e6) / tokens;
const PRICES = `
[prices."mock-model"]
input = ${price(0.5, USAGE.input - USAGE.cached)}
cached_input = ${price(0.25, USAGE.cached)}
output = ${price(0.25, USAGE.output)}
`;

const config = (url, root) => `
model = "mock-model"
model_provider = "mock"
analytics.enabled = false
features.plugins = false
features.shell_snapshot = false
tui.animations = false
# The whole scratch folder is in the temporary one, which the sandbox would leave open.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.mock]
name = "mock"
base_url = "${url}"
env_key = "MOCK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects.${JSON.stringify(root)}]
trust_level = "trusted"
`;

/** Like a real model, this one asks to leave the sandbox for a command that reaches outside the worktree. */
function asToolCall({ shell, outside = shell.includes("$OUT"), workdir }) {
  const request = outside && { sandbox_permissions: "require_escalated", justification: "It reaches outside." };
  return { tool: "exec_command", input: { cmd: shell, workdir, ...request } };
}

export async function rig(p, reply) {
  const url = await mockResponses(async (turn) => {
    const answer = await reply(turn);
    return answer.shell ? { ...asToolCall(answer), headers: answer.headers } : answer;
  });
  Object.assign(p.env, { CODEX_BIN: installed("codex"), MOCK_KEY: "dummy" });
  p.write(`${p.home}/.codex/config.toml`, config(url, p.root));
  p.write("whilly.toml", p.read("whilly.toml") + PRICES);
}

rig.approve = async (p, pane) => {
  await p.shows(pane, /Yes, proceed/);
  p.tmux("send-keys", "-t", pane, "y");
};

// Codex takes an Enter that comes hard on the heels of fast typing as part of a paste. Another key ends that.
rig.submit = async (p, pane) => {
  p.tmux("send-keys", "-t", pane, "End", "Enter");
};

rig.write = (path, text) => ({
  shell: `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch\nEOF`,
});
rig.subagent = {
  namespace: "multi_agent_v1",
  tool: "spawn_agent",
  input: { message: "Mix the paint", fork_context: true },
};
