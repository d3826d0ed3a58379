import http from "node:http";
import { onTestFinished } from "vitest";

const USAGE = {
  prompt_tokens: 1200,
  prompt_tokens_details: { cached_tokens: 200 },
  completion_tokens: 100,
  completion_tokens_details: { reasoning_tokens: 20 },
};
/** What each main call comes to, as whilly counts tokens. */
export const CALL_TOKENS = { input_tokens: 1000, cached_tokens: 200, output_tokens: 100 };

const textOf = (content) => (typeof content === "string" ? content : content.map(({ text }) => text ?? "").join("\n"));
const said = (messages) =>
  messages
    .filter(({ role }) => role === "user" || role === "tool")
    .map(({ content }) => textOf(content))
    .join("\n");

/**
 * A loopback stand-in for the Chat Completions API. Besides the contract's replies it takes `{ tools: [[name, input]] }`,
 * and a `message` and `headers` beside a `status`.
 */
export async function mockChatModel(reply) {
  let calls = 0;
  const server = http.createServer(async (request, response) => {
    let raw = "";
    for await (const chunk of request.setEncoding("utf8")) raw += chunk;
    if (request.url !== "/v1/chat/completions") return response.writeHead(404).end();
    const { messages, tools = [], model } = JSON.parse(raw);
    const turn = {
      latest: said(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)),
      all: said(messages),
      afterTool: messages.at(-1).role === "tool",
      model,
    };
    // Calls with no tools are OpenCode's own, for titles and the like.
    const isMain = tools.length > 0;
    const answer = isMain ? await reply(turn) : { text: "ok" };
    if (answer.status) {
      const message = answer.message ?? (answer.status === 401 ? "Invalid key" : "Too many requests");
      response.writeHead(answer.status, { "content-type": "application/json", ...answer.headers });
      return response.end(JSON.stringify({ error: { message } }));
    }

    const id = ++calls;
    const used = answer.shell ? [["bash", { command: answer.shell, description: "Runs a command" }]] : answer.tools;
    const tool_calls = used?.map(([name, input], index) => ({
      index,
      id: `call_${id}_${index}`,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
    const send = (choice, usage = undefined) =>
      response.write(
        `data: ${JSON.stringify({ id: `chat_${id}`, model, choices: [{ index: 0, ...choice }], usage })}\n\n`,
      );
    response.writeHead(200, { "content-type": "text/event-stream" });
    send({ delta: { role: "assistant", content: answer.text, tool_calls } });
    send({ delta: {}, finish_reason: used ? "tool_calls" : "stop" }, isMain ? USAGE : undefined);
    response.end("data: [DONE]\n\n");
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/v1`;
}
