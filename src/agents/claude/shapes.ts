import * as z from "zod";
import { optional } from "../lenient.ts";

/** A field that another release may leave out or reshape, without the rest of the line being lost. */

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
export type Use = z.infer<typeof toolUse>;

export const describeUse = ({ tool_name, tool_input }: Use): string =>
  tool_input?.command ?? `${tool_name} ${subjectOf(tool_input)}`.trim();

/** Background work that starts another turn when it ends. A shell or a monitor, such as a server, may never end. */
export const isSubagent = (taskType = ""): boolean => /agent|workflow|teammate/.test(taskType);

/** The account's quota, as a refused call reports it. */
export const quota = optional(z.object({ status: z.string(), resetsAt: optional(z.number().min(0).max(1e11)) }));
export type Quota = z.infer<typeof quota>;
