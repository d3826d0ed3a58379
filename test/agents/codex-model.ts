import http from "node:http";
import { onTestFinished } from "vitest";

/** What each main call reports. The input includes the cached tokens. */
export const USAGE = { input: 1200, cached: 200, output: 50 };

const fromModel = ({ role, type }) => role === "assistant" || type === "function_call";
const said = (items) =>
  items
    .flatMap(({ type, role, content, output }) => {
      if (type === "function_call_output") return `[tool result] ${output}`;
      return role === "user" ? content.map(({ text }) => text) : [];
    })
    .join("\n");

/**
 * A loopback stand-in for the Responses API. `reply` gets `{ latest, all, afterTool }`, and returns `{ text }`,
 * `{ tool, input }` or `{ status, error }`, or a promise.
 */
export async function mockResponses(reply) {
  let calls = 0;
  const server = http.createServer(async (request, response) => {
    let raw = "";
    for await (const chunk of request.setEncoding("utf8")) raw += chunk;
    if (request.method !== "POST" || request.url !== "/v1/responses") return response.writeHead(404).end();
    const { input, tools = [] } = JSON.parse(raw);
    const turn = {
      latest: said(input.slice(input.findLastIndex(fromModel) + 1)),
      all: said(input),
      afterTool: input.at(-1).type === "function_call_output",
    };
    // Calls with no tools are the interface's own, for titles and the like.
    const main = tools.length > 0;
    const answer = main ? await reply(turn) : { text: '{"title":"A task"}' };
    if (answer.status) {
      const body = JSON.stringify({ error: answer.error ?? { message: "refused by the mock" } });
      return response.writeHead(answer.status, { "content-type": "application/json" }).end(body);
    }

    const id = ++calls;
    const { tool: name, namespace, text } = answer;
    const item = name
      ? { type: "function_call", call_id: `call_${id}`, name, namespace, arguments: JSON.stringify(answer.input) }
      : { type: "message", role: "assistant", id: `msg_${id}`, content: [{ type: "output_text", text }] };
    const used = main ? USAGE : { input: 0, cached: 0, output: 0 };
    const usage = {
      input_tokens: used.input,
      input_tokens_details: { cached_tokens: used.cached },
      output_tokens: used.output,
      total_tokens: used.input + used.output,
    };
    const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    send("response.created", { response: { id: `resp_${id}` } });
    send("response.output_item.done", { item });
    send("response.completed", { response: { id: `resp_${id}`, usage } });
    response.end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/v1`;
}
