import { CALL_USD } from "./contract.ts";
import { installed } from "./installed.ts";
import { CALL_TOKENS, mockChatModel } from "./opencode-model.ts";

/** The real OpenCode with two models: `mock/priced`, its default, and `mock/unpriced`. */
export async function rig(p, reply, settings = {}) {
  const model = { tool_call: true, limit: { context: 200_000, output: 8000 } };
  const cost = { input: (CALL_USD / CALL_TOKENS.input_tokens) * 1e6, output: 0, cache_read: 0 };
  const mock = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: await mockChatModel(reply), apiKey: "dummy" },
    models: { priced: { ...model, cost }, unpriced: model },
  };
  p.write(`${p.top}/models.json`, "{}");
  p.write(`${p.home}/.local/state/opencode/kv.json`, JSON.stringify({ animations_enabled: false }));
  Object.assign(p.env, {
    OPENCODE_BIN: installed("opencode"),
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      autoupdate: false,
      share: "disabled",
      snapshot: false,
      enabled_providers: ["mock"],
      model: "mock/priced",
      provider: { mock },
      ...settings,
    }),
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    npm_config_offline: "true",
    // Start-up work that no test needs. Reading its own catalogue of models is the largest part.
    OPENCODE_MODELS_PATH: `${p.top}/models.json`,
    OPENCODE_DISABLE_FFF: "1",
    OPENCODE_PURE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER: "1",
    // Its top compilers cost more than a run of seconds gains from them.
    BUN_JSC_useFTLJIT: "0",
    BUN_JSC_useOMGJIT: "0",
    // OpenCode unpacks native libraries there, and leaves them.
    TMPDIR: p.top,
  });
}

rig.approve = async (p, pane) => {
  await p.shows(pane, /Allow once/);
  p.tmux("send-keys", "-t", pane, "Enter");
};

rig.submit = async (p, pane) => {
  p.tmux("send-keys", "-t", pane, "Enter");
};

rig.write = (filePath, content) => ({ tools: [["write", { filePath, content }]] });
rig.subagent = {
  tools: [["task", { description: "Fetch paint", prompt: "Fetch the paint", subagent_type: "general" }]],
};
