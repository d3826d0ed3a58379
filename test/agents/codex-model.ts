import { modelServer } from "./model-server.ts";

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
 * `{ tool, input }` or `{ status, error }`, any of them with `headers`, or a promise.
 */
export async function mockResponses(reply) {
  let calls = 0;
  const url = await modelServer("/v1/responses", async ({ input, tools = [] }) => {
    const turn = {
      latest: said(input.slice(input.findLastIndex(fromModel) + 1)),
      all: said(input),
      afterTool: input.at(-1).type === "function_call_output",
    };
    // Calls with no tools are the interface's own, for titles and the like.
    const main = tools.length > 0;
    const answer = main ? await reply(turn) : { text: '{"title":"A task"}' };
    if (answer.status) return { ...answer, body: { error: answer.error ?? { message: "refused by the mock" } } };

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
    const events = [
      { type: "response.created", response: { id: `resp_${id}` } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id: `resp_${id}`, usage } },
    ];
    return { events, headers: answer.headers };
  });
  return `${url}/v1`;
}
