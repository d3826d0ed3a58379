import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import { oneLine, shorten } from "../../core/text.ts";
import { readEvent, type ServerEvent } from "./events.ts";
import { splitModel } from "./model.ts";
import { type Rule, ruleSchema, tableSchema } from "./permissions.ts";
import type { Server } from "./server.ts";

const ABORT_TIMEOUT_MS = 3000;

const sessionSchema = z.object({ id: z.string(), directory: z.string(), permission: z.array(ruleSchema).catch([]) });

const agentsSchema = z.array(z.object({ name: z.string(), permission: z.array(ruleSchema) }));

const messagesSchema = z.array(
  z.object({
    info: z.object({ finish: z.string().optional(), error: z.unknown().optional() }),
    parts: z.array(z.object({ type: z.string(), text: z.string().catch(""), synthetic: z.boolean().optional() })),
  }),
);

export type OpenCodeClient = ReturnType<typeof clientOf>;

/** OpenCode's HTTP API, for the project in `directory`. */
export function clientOf({ url, username, password }: Server, directory: string) {
  const headers = {
    authorization: `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`,
    "content-type": "application/json",
    "x-opencode-directory": encodeURIComponent(directory),
  };

  const request = (method: string, path: string, body?: object, signal?: AbortSignal) =>
    fetch(`${url}${path}`, { method, headers, body: body && JSON.stringify(body), signal }).catch((error: Error) => {
      throw new Error(`The OpenCode server at ${url} cannot be reached: ${messageOf(error.cause ?? error)}`);
    });

  async function call(...args: Parameters<typeof request>): Promise<Response> {
    const response = await request(...args);
    if (response.ok) return response;
    const why =
      response.status === 401
        ? "Set OPENCODE_SERVER_PASSWORD to its password."
        : shorten(oneLine(await response.text()), 1000);
    throw new Error(`The OpenCode server at ${url} answered ${args[0]} ${args[1]} with ${response.status}. ${why}`);
  }

  const read = async <T>(schema: z.ZodType<T>, response: Response) => schema.parse(await response.json());

  return {
    /** Resolves once no later event can be missed. `ended` resolves when the server has gone. */
    async listen(onEvent: (event: ServerEvent) => void): Promise<{ ended: Promise<void> }> {
      // The project's own stream ends whenever its settings are reloaded. This one lasts as long as the server.
      const { body } = await call("GET", "/global/event");
      const lines = createInterface({ input: Readable.from(body ?? []) });
      const ended = new Promise<void>((resolve) => lines.on("close", resolve).on("error", () => resolve()));
      lines.on("line", (line) => {
        const event = line.startsWith("data:") ? readEvent(line.slice("data:".length)) : undefined;
        if (event) onEvent(event);
      });
      await Promise.race([ended, new Promise((resolve) => lines.once("line", resolve))]);
      return { ended };
    },

    version: async () => (await read(z.object({ version: z.string() }), await call("GET", "/global/health"))).version,

    permissionSettings: async () =>
      (await read(z.object({ permission: tableSchema.catch({}) }), await call("GET", "/config"))).permission,

    /** Each agent with its rules: OpenCode's defaults and all settings. The one that answers is listed first. */
    agents: async () => read(agentsSchema, await call("GET", "/agent")),

    /** The folder that the paths in a request for permission start from. */
    root: async () => (await read(z.object({ worktree: z.string() }), await call("GET", "/path"))).worktree,

    /** The session, if it is still there, belongs to this folder and has heard its task. */
    async continuable(id: string) {
      const path = `/session/${encodeURIComponent(id)}`;
      const response = await request("GET", path);
      const session = response.ok ? await read(sessionSchema, response) : null;
      if (session?.directory !== directory) return null;
      const messages = await read(z.array(z.unknown()), await call("GET", `${path}/message?limit=1`));
      return messages.length > 0 ? session : null;
    },

    async finalText(id: string): Promise<string | null> {
      const last = (await read(messagesSchema, await call("GET", `/session/${id}/message?limit=1`))).at(-1);
      if (!last?.info.finish || last.info.finish === "tool-calls" || last.info.error) return null;
      const texts = last.parts.filter(({ type, synthetic }) => type === "text" && !synthetic);
      return texts
        .map(({ text }) => text)
        .join("\n\n")
        .trim();
    },

    /** A title spares the model call that would write one, whose cost OpenCode does not report. */
    create: async (title: string, permission: Rule[]) =>
      (await read(sessionSchema, await call("POST", "/session", { title, permission }))).id,

    addRules: (id: string, permission: Rule[]) => call("PATCH", `/session/${id}`, { permission }),

    prompt: (id: string, text: string, model: string | null) =>
      call("POST", `/session/${id}/prompt_async`, {
        parts: [{ type: "text", text }],
        ...(model ? { model: splitModel(model) } : {}),
      }),

    abort: (id: string) => call("POST", `/session/${id}/abort`, {}, AbortSignal.timeout(ABORT_TIMEOUT_MS)),
    permit: (id: string) => call("POST", `/permission/${id}/reply`, { reply: "once" }),
    /** With a reason the model carries on. Without one its turn would end. */
    refuse: (id: string, message: string) => call("POST", `/permission/${id}/reply`, { reply: "reject", message }),
    answer: (id: string, answers: string[][]) => call("POST", `/question/${id}/reply`, { answers }),
  };
}
