import * as z from "zod";
import type { Settings } from "../../config/schema.ts";
import { resolveSecret } from "../../config/secrets.ts";
import { ServiceError } from "../../core/errors.ts";
import { exec, findProgram } from "../../system/exec.ts";
import type { HttpResponse } from "../../system/http.ts";
import { jsonIn } from "../../system/json.ts";
import { withRetries } from "../../system/retry.ts";
import { failureOf, faultIn } from "./faults.ts";

const TIMEOUT_MS = 30_000;
const MAX_PAGES = 200;

export interface GhOptions {
  /** A read is tried again after an outage. Without this, the caller comes back later by itself. */
  patient?: boolean;
  onWait?(why: string, ms: number): void;
}

export const PAGE = "pageInfo { hasNextPage endCursor }";

export interface Page<T> {
  nodes: T[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

/** A GraphQL connection that was asked for with `PAGE`. A node that the token may not see is left out. */
export const pageOf = <T>(node: z.ZodType<T>): z.ZodType<Page<T>> =>
  z.object({
    nodes: z.array(node.nullable()).transform((nodes) => nodes.filter((each) => each !== null)),
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  });

/** Every node of a connection, or enough pages for `isEnough`. */
export async function allPages<T>(
  pageAfter: (cursor: string | null) => Promise<Page<T>>,
  isEnough: (nodes: T[]) => boolean = () => false,
): Promise<T[]> {
  const all: T[] = [];
  let cursor: string | null = null;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const { nodes, pageInfo }: Page<T> = await pageAfter(cursor);
    all.push(...nodes);
    if (!pageInfo.hasNextPage || isEnough(all)) return all;
    cursor = pageInfo.endCursor;
  }
  throw new ServiceError("refused", `GitHub's list is over the limit of ${MAX_PAGES} pages. Ask for less.`);
}

/** One GitHub host, through the user's `gh`. Text travels on its stdin, and a token in its environment. */
export class Gh {
  #env: Promise<Record<string, string | undefined>> | undefined;
  /** GitHub may ban a client that goes on asking while it is limited. */
  #limit: { untilMs: number; message: string } | null = null;

  constructor(
    private readonly root: string,
    private readonly settings: Settings,
    readonly host: string,
    private readonly options: GhOptions = {},
  ) {}

  query<T>(query: string, variables: Record<string, unknown>, shape: z.ZodType<T>): Promise<T> {
    return this.#read(() => this.mutate(query, variables, shape));
  }

  /** Never sent twice, since one that got no answer may have been carried out. */
  async mutate<T>(query: string, variables: Record<string, unknown>, shape: z.ZodType<T>): Promise<T> {
    const { json } = await this.#call("POST", "graphql", { query, variables });
    return parsed(shape, (json as { data?: unknown } | undefined)?.data);
  }

  /** `path` is under the REST API's root, with its parts encoded. */
  async rest<T>(method: "GET" | "POST", path: string, shape: z.ZodType<T>, body?: unknown): Promise<T> {
    const call = () => this.#call(method, path, body);
    const { json, text } = await (method === "GET" ? this.#read(call) : call());
    return parsed(shape, json ?? text);
  }

  #read<T>(action: () => Promise<T>): Promise<T> {
    return this.options.patient ? withRetries(action, this.options.onWait) : action();
  }

  async #call(method: string, path: string, body: unknown): Promise<HttpResponse> {
    const { root, settings, host } = this;
    const limit = this.#limit;
    if (limit && !this.options.patient && limit.untilMs > performance.now())
      throw new ServiceError("outage", limit.message, limit.untilMs - performance.now());
    const program = findProgram(settings.gh_bin, root);
    if (!program) {
      const fix = "Install it from https://cli.github.com, or set gh_bin to its path.";
      throw new ServiceError("denied", `GitHub is reached through ${settings.gh_bin}, which was not found. ${fix}`);
    }
    this.#env ??= environmentFor(root, settings, host);
    const env = await this.#env;
    const args = ["api", "--hostname", host, "--include", "--method", method, path];
    const input = body === undefined ? undefined : JSON.stringify(body);
    const how = { cwd: root, env, input, timeoutMs: TIMEOUT_MS };
    const result = await exec(program, input === undefined ? args : [...args, "--input", "-"], how);
    const answer = answerIn(result.out);
    const fault = answer && faultIn(answer, host, tokenSource(settings));
    if (answer && !fault && (result.code === 0 || answer.json !== undefined)) return answer;
    const error = fault ?? failureOf(result, host);
    if (env.GITHUB_TOKEN) error.message = error.message.replaceAll(env.GITHUB_TOKEN, "<token>");
    if (error.waitMs > 0) this.#limit = { untilMs: performance.now() + error.waitMs, message: error.message };
    throw error;
  }
}

function parsed<T>(shape: z.ZodType<T>, value: unknown): T {
  const { data, error } = shape.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  throw new ServiceError("refused", `GitHub's answer cannot be read: ${issue?.path.join(".")}: ${issue?.message}.`);
}

function answerIn(out: string): HttpResponse | null {
  const [, status, head = "", text = ""] = /^HTTP\/\S+ (\d{3})(.*?)\r?\n\r?\n(.*)$/s.exec(out) ?? [];
  if (!status) return null;
  const header = (name: string) => new RegExp(`^${name}: *(.*?)\\r?$`, "im").exec(head)?.[1];
  return { status: Number(status), header, text, json: jsonIn(text) };
}

type TokenSource = "setting" | "keyring" | "inherited";

/** `WHILLY_GH_TOKEN`, then `gh_prefer_keyring`, then `[github] token`, then whatever `gh` finds by itself. */
function tokenSource({ github_token: token, gh_prefer_keyring }: Settings): TokenSource {
  if (token?.from === "variable") return "setting";
  return gh_prefer_keyring || !token ? "keyring" : token.from === "inherited" ? "inherited" : "setting";
}

async function environmentFor(root: string, settings: Settings, host: string) {
  const token = tokenSource(settings) === "keyring" ? undefined : await resolveSecret(settings, "github_token", root);
  return {
    GITHUB_TOKEN: token,
    GH_TOKEN: undefined,
    // gh sends this one to any host that it is aimed at, so it is set only for the one that the user has named.
    ...(tokenSource(settings) === "setting" && host === process.env.GH_HOST && { GH_ENTERPRISE_TOKEN: token }),
    // These would colour the answer, or print the request.
    ...{ GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined, GH_DEBUG: undefined, DEBUG: undefined, NO_COLOR: "1" },
    ...{ GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", GH_TELEMETRY: "0" },
  };
}
