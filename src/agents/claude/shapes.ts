import * as z from "zod";
import type { Signal } from "../../ports/signal.ts";
import { optional } from "../lenient.ts";
import { epochSeconds, quotaSignal } from "../quota.ts";

export const toolInput = optional(
  z.object({
    command: optional(z.string()),
    file_path: optional(z.string()),
    notebook_path: optional(z.string()),
    path: optional(z.string()),
    subagent_type: optional(z.string()),
    skill: optional(z.string()),
    url: optional(z.string()),
    pattern: optional(z.string()),
    description: optional(z.string()),
    questions: optional(z.array(z.object({ question: z.string() }))),
  }),
);

/** What a tool call acts on, or nothing. */
export const subjectOf = (input: z.infer<typeof toolInput>): string =>
  input?.command ?? input?.file_path ?? input?.url ?? input?.pattern ?? input?.description ?? "";

export const toolUse = z.object({ tool_name: z.string(), tool_input: toolInput });
export type ClaudeToolUse = z.infer<typeof toolUse>;

export const describeUse = ({ tool_name, tool_input }: ClaudeToolUse): string =>
  tool_input?.command ?? `${tool_name} ${subjectOf(tool_input)}`.trim();

/** Background work that starts another turn when it ends. A shell or a monitor, such as a server, may never end. */
export const isSubagent = (taskType = ""): boolean => /agent|workflow|teammate/.test(taskType);

/** The account's quota, as the stream or a refused call reports it. A `utilization` is a fraction. */
export const quota = optional(
  z.object({
    status: z.string(),
    resetsAt: epochSeconds,
    rateLimitType: optional(z.string()),
    utilization: optional(z.number()),
    unifiedWindows: optional(
      z.record(z.string(), optional(z.object({ utilization: z.number(), resetsAt: epochSeconds }))),
    ),
  }),
);
export type QuotaLine = z.infer<typeof quota>;

/** The windows that limit the whole subscription. The others are one model's, or are of paid use beyond it. */
export const WINDOWS = ["five_hour", "seven_day"];

/** Without `unifiedWindows` there is a figure only for a window that it warns of. */
export const windowsIn = (told: QuotaLine): Signal[] =>
  WINDOWS.flatMap((name) => {
    const window = told?.unifiedWindows?.[name] ?? (told?.rateLimitType === name ? told : undefined);
    if (window?.utilization === undefined) return [];
    return quotaSignal(name, Number((window.utilization * 100).toFixed(2)), window.resetsAt);
  });
