import { modelServer } from "./model-server.ts";

const textOf = (content) =>
  typeof content === "string"
    ? content
    : content
        .map((block) =>
          block.type === "tool_result" ? `[tool result] ${textOf(block.content ?? "")}` : (block.text ?? ""),
        )
        .join("\n");

/** At this model's $5 and $25 a million, these come to the contract's price for one call. */
export const MODEL = "claude-opus-4-5";
export const CALL_TOKENS = { input: 10_000, output: 8000 };

const ERRORS = { 401: "authentication_error", 429: "rate_limit_error" };

/**
 * A loopback stand-in for the Messages API. `reply` is as the contract describes it, and may also return
 * `{ tool, input }`, and `headers` with any answer.
 */
export function mockModel(reply) {
  let calls = 0;
  return modelServer("/v1/messages", async ({ messages, tools = [], model }) => {
    const said = (list) =>
      list
        .filter(({ role }) => role === "user")
        .map(({ content }) => textOf(content))
        .join("\n");
    const latest = said(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1));
    // Calls with no tools are the interface's own, for titles and the like.
    const aside = tools.length === 0;
    const turn = { latest, all: said(messages), afterTool: latest.includes("[tool result]") };
    const replied = aside ? { text: "ok" } : await reply(turn);
    const answer = replied.shell ? { tool: "Bash", input: { command: replied.shell } } : replied;
    const tokens = aside ? { input: 0, output: 0 } : CALL_TOKENS;
    if (answer.status) {
      const body = { type: "error", error: { type: ERRORS[answer.status], message: "refused by the mock" } };
      return { ...answer, body };
    }

    const id = ++calls;
    const events = [];
    const send = (type, data = {}) => events.push({ type, ...data });
    send("message_start", {
      message: {
        id: `msg_${id}`,
        role: "assistant",
        model,
        content: [],
        usage: { input_tokens: tokens.input, output_tokens: 0 },
      },
    });
    const [block, delta] = answer.tool
      ? [
          { type: "tool_use", id: `toolu_${id}`, name: answer.tool, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(answer.input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: answer.text },
        ];
    send("content_block_start", { index: 0, content_block: block });
    send("content_block_delta", { index: 0, delta });
    send("content_block_stop", { index: 0 });
    send("message_delta", {
      delta: { stop_reason: answer.tool ? "tool_use" : "end_turn" },
      usage: { output_tokens: tokens.output },
    });
    send("message_stop");
    return { events, headers: replied.headers };
  });
}
