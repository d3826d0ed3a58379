import * as z from "zod";
import { oneLine, shorten } from "../../core/text.ts";

const MAX_LINE_CHARS = 200;

const itemSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agent_message"), text: z.string() }),
  z.object({ type: z.literal("command_execution"), command: z.string(), exit_code: z.number().nullish() }),
  z.object({
    type: z.literal("file_change"),
    status: z.string(),
    changes: z.array(z.object({ path: z.string(), kind: z.string() })),
  }),
  z.object({ type: z.literal("mcp_tool_call"), server: z.string(), tool: z.string() }),
  z.object({ type: z.literal("web_search"), query: z.string() }),
  z.object({ type: z.literal("error"), message: z.string() }),
]);

const lineSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: z.string() }),
  z.object({ type: z.literal(["item.started", "item.completed"]), item: itemSchema }),
  z.object({ type: z.literal("error"), message: z.string() }),
]);

/** The thread that this line of `codex exec --json` opens, if it does. */
export function threadIn(json: unknown): string | null {
  const line = lineSchema.safeParse(json).data;
  return line?.type === "thread.started" ? line.thread_id : null;
}

/** A line of `codex exec --json` as a person would want to read it, if at all. */
export function progressOf(json: unknown): string | null {
  const line = lineSchema.safeParse(json).data;
  if (!line || line.type === "thread.started") return null;
  if (line.type === "error") return `Error: ${line.message}`;
  const { item } = line;
  if (line.type === "item.started") {
    if (item.type === "mcp_tool_call") return `Using ${item.server} ${item.tool}`;
    return item.type === "command_execution" ? brief(`$ ${withoutShell(item.command)}`) : null;
  }
  switch (item.type) {
    case "agent_message":
      return item.text;
    case "command_execution":
      return item.exit_code ? `  exit code ${item.exit_code}` : null;
    case "file_change":
      return item.status === "completed" ? item.changes.map(({ kind, path }) => `${kind} ${path}`).join("\n") : null;
    case "web_search":
      return brief(`Searched for ${item.query}`);
    case "error":
      return `Warning: ${item.message}`;
    default:
      return null;
  }
}

const brief = (text: string) => shorten(oneLine(text), MAX_LINE_CHARS);

const withoutShell = (command: string) => command.replace(/^\S+ -l?c (['"]?)(.*)\1$/s, "$2");
