import * as z from "zod";
import type { Signal } from "../api/agent.ts";
import type { Need, Report } from "../core/task.ts";
import { versionAtLeast } from "../core/text.ts";

/** One unknown hook name stops Claude Code at a dialog, so the newer ones go only to a version known to have them. */
const NEWER_HOOKS = { since: "2.1.358", names: ["StopFailure", "Interrupt"] };

const READ_HOOKS = ["SessionStart", "PermissionRequest", "Stop"];
/** These only show that work goes on. Their input holds prompts and tool output, and is not kept. */
const WORKING_HOOKS = ["UserPromptSubmit", "PostToolUse", "PostToolUseFailure"];

const APPEND_INPUT = `printf '%s\\n' "$(cat)" >> "$WHILLY_SIGNAL_FILE"`;
const appendName = (name: string) => `cat >/dev/null; echo '{"hook_event_name":"${name}"}' >> "$WHILLY_SIGNAL_FILE"`;

/** Each hook appends a line to the conversation's signal file, which the pane's environment names. */
export function hookSettings(version: string) {
  const read = [...READ_HOOKS, ...(versionAtLeast(version, NEWER_HOOKS.since) ? NEWER_HOOKS.names : [])];
  const hook = (name: string, command: string) => [name, [{ hooks: [{ type: "command", command }] }]];
  const hooks = [
    ...read.map((name) => hook(name, APPEND_INPUT)),
    ...WORKING_HOOKS.map((name) => hook(name, appendName(name))),
  ];
  return { disableAllHooks: false, hooks: Object.fromEntries(hooks) };
}

const optional = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);

const hookSchema = z.object({
  hook_event_name: z.string(),
  last_assistant_message: z.string().catch(""),
  error: optional(z.string()),
  tool_name: optional(z.string()),
  tool_input: optional(
    z.object({
      command: optional(z.string()),
      file_path: optional(z.string()),
      url: optional(z.string()),
      questions: optional(z.array(z.object({ question: z.string() }))),
    }),
  ),
  background_tasks: z.array(z.object({ status: optional(z.string()), type: optional(z.string()) })).catch([]),
});

export function readHook(json: unknown): Signal[] {
  const hook = hookSchema.safeParse(json).data;
  if (!hook) return [];
  if (WORKING_HOOKS.includes(hook.hook_event_name)) return [{ type: "working" }];
  const waiting = (kind: Need["kind"], text: string): Signal[] => [{ type: "waiting", need: { kind, text } }];
  const message = hook.last_assistant_message.trim();
  switch (hook.hook_event_name) {
    case "SessionStart":
      return [{ type: "ready" }];
    case "PermissionRequest": {
      const { command, file_path, url, questions } = hook.tool_input ?? {};
      if (questions) return waiting("dialog", questions.map(({ question }) => question).join(" "));
      return waiting("permission", `May it use ${hook.tool_name}? ${command ?? file_path ?? url ?? ""}`.trim());
    }
    case "Stop": {
      const report = reportIn(message);
      // A subagent starts another turn when it ends. A background shell, such as a server, may never end.
      const running = hook.background_tasks.filter(({ status }) => status === "running");
      if (running.some(({ type }) => type !== "shell")) return [{ type: "working" }];
      if (report) return [{ type: "report", report }];
      return waiting("question", message.split(/\n\s*\n/).at(-1) || "It stopped without a result.");
    }
    case "StopFailure":
      return waiting(
        hook.error === "rate_limit" ? "limit" : "question",
        `Claude Code stopped: ${message || hook.error}`,
      );
    case "Interrupt":
      return waiting("question", "It was interrupted, and waits to be told what to do.");
    default:
      return [];
  }
}

const MARKER = "<promise>(COMPLETE|FAILED|BLOCKED|HUMAN_LOOP)</promise>";
const CLOSING_MARKER = new RegExp(`${MARKER}[\\s*_\`.!]*$`);
const LONE_MARKER = new RegExp(`^[ *_\`]*${MARKER}[ *_\`]*$`, "m");

/** A marker counts at the end of the message or on a line of its own. Inside a sentence it is only mentioned. */
function reportIn(message: string): Report | null {
  const found = CLOSING_MARKER.exec(message) ?? LONE_MARKER.exec(message);
  if (!found?.[1]) return null;
  return { status: found[1].toLowerCase() as Report["status"], message: message.replace(found[0], "").trim() };
}
