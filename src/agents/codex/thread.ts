import * as z from "zod";
import type { Signal } from "../../ports/signal.ts";
import { jsonIn } from "../../system/json.ts";
import { optional } from "../lenient.ts";
import { epochSeconds, quotaSignal } from "../quota.ts";
import { INTERRUPTED } from "../waits.ts";
import { failureSchema, failureSignal } from "./failure.ts";

/** A command that the sandbox stopped, or a request to leave it where Codex takes none. */
const SANDBOX_DENIAL =
  /exited with code [1-9].*(read-only file system|operation not permitted)|^approval policy is never/is;

const tokens = z.number().catch(0);

const usageLine = z.object({
  type: z.literal("token_usage_record"),
  payload: z.object({
    thread_id: z.string(),
    model: optional(z.string()),
    usage: z.object({ input_tokens: tokens, cached_input_tokens: tokens, output_tokens: tokens }),
  }),
});

const contextLine = z.object({ type: z.literal("turn_context"), payload: z.object({ model: z.string() }) });

const windowSchema = optional(z.object({ used_percent: z.number(), resets_at: epochSeconds }));

const eventLine = z.object({
  payload: z.discriminatedUnion("type", [
    z.object({
      type: z.literal("item_completed"),
      item: z.object({ type: z.string(), content: z.array(z.object({ text: z.string().catch("") })).catch([]) }),
    }),
    z.object({
      type: z.literal(["function_call", "custom_tool_call"]),
      call_id: z.string(),
      arguments: z.string().catch("{}"),
    }),
    z.object({
      type: z.literal(["function_call_output", "custom_tool_call_output"]),
      call_id: z.string(),
      output: z.string().catch(""),
    }),
    z.object({
      type: z.literal("task_complete"),
      last_agent_message: z.string().catch(""),
      error: failureSchema.nullish(),
    }),
    z.object({ type: z.literal("turn_aborted") }),
    z.object({
      type: z.literal("token_count"),
      rate_limits: z.object({ limit_id: z.string().catch("codex"), primary: windowSchema, secondary: windowSchema }),
    }),
  ]),
});

const callSchema = z
  .object({ cmd: z.string(), workdir: z.string().nullable(), questions: z.array(z.object({ question: z.string() })) })
  .partial();
type Call = z.infer<typeof callSchema>;

/** Reads one thread's rollout file, line by line. */
export class Thread {
  readonly #id: string;
  /** The tool calls that have no result yet. Any of them may be held at a dialog. */
  readonly #calls = new Map<string, Call>();
  /** The present turn's. Older releases do not name it in their records of usage. */
  #model: string | undefined;
  /** Whether the model has a turn under way. A person's own `!command` is a turn to Codex, but not to whilly. */
  atWork = false;

  constructor(id: string, model?: string) {
    this.#id = id;
    this.#model = model;
  }

  /** Where the unfinished commands were asked to run. */
  get workingFolders(): string[] {
    return [...this.#calls.values()].flatMap(({ workdir }) => workdir ?? []);
  }

  read(json: unknown): Signal[] {
    this.#model = contextLine.safeParse(json).data?.payload.model ?? this.#model;
    const record = usageLine.safeParse(json).data?.payload;
    if (record) {
      // A fork's file repeats its parent's history.
      if (record.thread_id !== this.#id) return [];
      const { input_tokens, cached_input_tokens: cached_tokens, output_tokens } = record.usage;
      const uncached = Math.max(0, input_tokens - cached_tokens);
      return [
        { type: "usage", model: record.model ?? this.#model, input_tokens: uncached, cached_tokens, output_tokens },
      ];
    }

    const event = eventLine.safeParse(json).data?.payload;
    switch (event?.type) {
      case "item_completed": {
        const { type, content } = event.item;
        this.atWork ||= type === "UserMessage" || type === "AgentMessage";
        if (type !== "UserMessage") return this.#signOfLife();
        return [{ type: "prompted", text: content.map(({ text }) => text).join("") }, ...this.#signOfLife()];
      }
      case "function_call":
      case "custom_tool_call": {
        // The model writes these, and may write anything.
        const call = callSchema.safeParse(jsonIn(event.arguments)).data ?? {};
        this.#calls.set(event.call_id, call);
        this.atWork = true;
        const text = call.questions?.map(({ question }) => question).join(" ");
        return text ? [{ type: "waiting", kind: "choice", text }] : [];
      }
      case "function_call_output":
      case "custom_tool_call_output": {
        const command = this.#calls.get(event.call_id)?.cmd;
        this.#calls.delete(event.call_id);
        if (!command || !SANDBOX_DENIAL.test(event.output)) return this.#signOfLife();
        return [{ type: "refused", text: command }, ...this.#signOfLife()];
      }
      case "task_complete": {
        const wasAtWork = this.#endTurn();
        if (event.error) return [failureSignal(event.error, new Date())];
        return wasAtWork ? [{ type: "finished", text: event.last_agent_message }] : [];
      }
      case "token_count":
        return (["primary", "secondary"] as const).flatMap((name) => {
          const { limit_id, [name]: window } = event.rate_limits;
          return window ? quotaSignal(`${limit_id} ${name}`, window.used_percent, window.resets_at) : [];
        });
      case "turn_aborted":
        return this.#endTurn() ? [INTERRUPTED] : [];
      default:
        return [];
    }
  }

  #signOfLife(): Signal[] {
    return this.atWork && this.#calls.size === 0 ? [{ type: "working" }] : [];
  }

  #endTurn(): boolean {
    const wasAtWork = this.atWork;
    this.atWork = false;
    this.#calls.clear();
    return wasAtWork;
  }
}
