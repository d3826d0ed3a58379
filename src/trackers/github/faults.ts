import * as z from "zod";
import { ServiceError } from "../../core/errors.ts";
import { duration, oneLine, shorten } from "../../core/text.ts";
import type { ExecResult } from "../../system/exec.ts";
import type { HttpResponse } from "../../system/http.ts";
import { retryAfterMs } from "../../system/retry.ts";

/** GitHub asks for a minute where it names no time. */
const USUAL_LIMIT_MS = 60_000;
const GH_NEEDS_LOGIN = 4;

const complaint = z.object({
  message: z.string().optional(),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string().optional() }).catch({})).default([]),
  data: z.unknown().optional(),
});

export type TokenSource = "setting" | "keyring" | "inherited";

function howToRenew(host: string, token: TokenSource): string {
  if (token === "setting") return "Replace the token in WHILLY_GH_TOKEN or [github] token.";
  // gh keeps GITHUB_TOKEN and GH_TOKEN from an Enterprise server.
  if (!/^github\.com$|\.ghe\.com$/.test(host))
    return `Run gh auth login --hostname ${host}, or set WHILLY_GH_TOKEN or GH_ENTERPRISE_TOKEN.`;
  if (token === "keyring") return "Run: gh auth login";
  return "Replace the token in GITHUB_TOKEN or GH_TOKEN, or set gh_prefer_keyring to use gh's own login.";
}

/** What is wrong with an answer, and the fix. GraphQL reports its faults with status 200. */
export function faultIn(answer: HttpResponse, host: string, token: TokenSource): ServiceError | null {
  const { status, header } = answer;
  const { message, errors = [], data } = complaint.safeParse(answer.json).data ?? {};
  // One node of a list that the token may not see comes as null, beside the others.
  const isPartial = Boolean(data) && errors.every(({ type }) => type === "FORBIDDEN") && hasList(data);
  if (status < 300 && (errors.length === 0 || isPartial)) return null;
  const words = [...new Set([message, ...errors.map((error) => error.message)].filter(Boolean))].join(" ");
  const said = shorten(oneLine(words), 400).replace(/\.$/, "") || `status ${status}`;
  const has = (...types: string[]) => errors.some(({ type }) => types.includes(type ?? ""));
  const isSpent = header("x-ratelimit-remaining") === "0";

  if (
    status === 429 ||
    has("RATE_LIMITED", "RATE_LIMIT") ||
    /rate limit|too quickly/i.test(words) ||
    (status === 403 && isSpent)
  ) {
    const resetMs = isSpent ? Number(header("x-ratelimit-reset")) * 1000 - Date.now() : 0;
    const waitMs = retryAfterMs(header("retry-after")) || (resetMs > 0 ? resetMs : USUAL_LIMIT_MS);
    return new ServiceError("outage", "GitHub's rate limit is reached.", waitMs, `Try again in ${duration(waitMs)}.`);
  }
  if (status >= 500 || has("SERVICE_UNAVAILABLE", "INTERNAL") || /something went wrong/i.test(words))
    return new ServiceError("outage", `${host} is failing (${said}).`, 0, "Try again later.");
  if (status === 401)
    return new ServiceError("denied", `${host} rejects the token (${said}). ${howToRenew(host, token)}`);
  if (has("INSUFFICIENT_SCOPES")) {
    const scope = /project/.test(words) ? "project" : "repo";
    const fix = token === "keyring" ? `Run: gh auth refresh -s ${scope}` : "Add it to the token.";
    return new ServiceError("denied", `The GitHub token lacks the scope ${scope}. ${fix}`);
  }
  if (status === 403 || has("FORBIDDEN"))
    return new ServiceError("denied", `GitHub forbids it (${said}). Use a token or a login with that access.`);
  if (status === 404 || status === 410 || has("NOT_FOUND")) {
    const fix = "Check the name. What is private shows only to a login with access: gh auth status";
    return new ServiceError("missing", `GitHub does not have it (${said}). ${fix}`);
  }
  return new ServiceError("refused", `GitHub refuses it: ${said}.`);
}

const hasList = (value: unknown): boolean =>
  Array.isArray(value) || (typeof value === "object" && Object.values(value ?? {}).some(hasList));

/** For a `gh` that got no answer. */
export function failureOf({ code, err }: ExecResult, host: string): ServiceError {
  if (code === GH_NEEDS_LOGIN)
    return new ServiceError(
      "denied",
      `gh is not logged in to ${host}. Run gh auth login --hostname ${host}, or set WHILLY_GH_TOKEN.`,
    );
  return new ServiceError("outage", `${host} cannot be reached (${shorten(oneLine(err), 200) || "no answer"}).`);
}
