import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { AgentRequest, RequestAnswer } from "../core/requests.ts";
import type { Mailbox } from "../ports/agent.ts";
import { readJson } from "../system/json.ts";

// The files by which a request for a permission is answered from outside its pane. Only the controller writes them.

/** It names a file. */
const id = z.string().regex(/^[\w-]{1,100}$/);

export const requestSchema = z.xor([
  z.object({ id, command: z.string().min(1) }),
  z.object({ id, tool: z.string().min(1), subject: z.string().default("") }),
]);

const answerSchema = z.object({ request: requestSchema, verdict: z.enum(["permit", "deny"]), note: z.string() });

export const answerFile = ({ answers }: Mailbox, { id }: AgentRequest): string => join(answers, `${id}.json`);

/** An answer to anything else that has borne the same id is none. */
export function readAnswer(mailbox: Mailbox, request: AgentRequest): RequestAnswer | undefined {
  const answer = readJson(answerFile(mailbox, request), answerSchema);
  return isDeepStrictEqual(answer?.request, request) ? answer : undefined;
}
