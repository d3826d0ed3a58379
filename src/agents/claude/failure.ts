import type { Signal } from "../../ports/signal.ts";
import type { QuotaLine } from "./shapes.ts";

const NEEDS_PERSON = /auth|billing|account|credential|model_not_found/;
const MAY_PASS = /rate_limit|server_error|overloaded|unknown/;
const LIMIT_WORDS = /hit your .*limit|usage limit/i;

/**
 * Why a model call ended the turn, from Claude Code's name for the error and its message. Null when the fault lies
 * with this conversation alone, such as a prompt that is too long.
 */
export function failureSignal(error: string, text: string, quota: QuotaLine): Signal | null {
  if (error === "rate_limit" && (quota?.status === "rejected" || LIMIT_WORDS.test(text))) {
    return { type: "limit", ...(quota?.resetsAt && { resets_at: new Date(quota.resetsAt * 1000).toISOString() }) };
  }
  if (NEEDS_PERSON.test(error)) return { type: "error", kind: "auth", text: text || error };
  return MAY_PASS.test(error) ? { type: "error", kind: "transient", text: text || error } : null;
}
