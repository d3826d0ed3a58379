import * as z from "zod";
import type { Settings } from "../../config/schema.ts";
import { resolveSecret } from "../../config/secrets.ts";
import { ServiceError } from "../../core/errors.ts";
import { exec, findProgram } from "../../system/exec.ts";
import type { HttpResponse } from "../../system/http.ts";
import { jsonIn } from "../../system/json.ts";
import { withRetries } from "../../system/retry.ts";
import { allowanceFor, type RateBudget } from "./allowance.ts";
import { failureOf, faultIn, type TokenSource } from "./faults.ts";

const TIMEOUT_MS = 30_000;
const MAX_PAGES = 200;

export interface GhOptions {
  /** A read is tried again after an outage. Without this, the caller comes back later by itself. */
  patient?: boolean;
  onWait?(why: string, ms: number): void;
}

/** Where in a query's answer something is left out, because the token may not see it. */
export type HiddenPath = (string | number)[];

const graphqlAnswer = z
  .object({
    data: z.unknown().optional(),
    errors: z.array(z.object({ path: z.array(z.union([z.string(), z.number()])).catch([]) })).default([]),
  })
  .catch({ errors: [] });

export const PAGE = "pageInfo { hasNextPage endCursor }";

export interface ResultPage<T> {
  nodes: T[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

/** A GraphQL connection that was asked for with `PAGE`. A node that the token may not see is left out. */
export const pageOf = <T>(node: z.ZodType<T>): z.ZodType<ResultPage<T>> =>
  z.object({
    nodes: z.array(node.nullable()).transform((nodes) => nodes.filter((each) => each !== null)),
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  });

/** Every node of a connection, or enough pages for `isEnough`. */
export async function allPages<T>(
  pageAfter: (cursor: string | null) => Promise<ResultPage<T>>,
  isEnough: (nodes: T[]) => boolean = () => false,
): Promise<T[]> {
  const all: T[] = [];
  let cursor: string | null = null;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const { nodes, pageInfo }: ResultPage<T> = await pageAfter(cursor);
    all.push(...nodes);
    if (!pageInfo.hasNextPage || isEnough(all)) return all;
    cursor = pageInfo.endCursor;
  }
  throw new ServiceError("refused", `GitHub's list is over the limit of ${MAX_PAGES} pages. Ask for less.`);
}

/** One GitHub host, through the user's `gh`. Text travels on its stdin, and a token in its environment. */
export class Gh {
  #env: Promise<Record<string, string | undefined>> | undefined;
  readonly allowance: RateBudget;

  constructor(
    private readonly root: string,
    private readonly settings: Settings,
    readonly host: string,
    private readonly options: GhOptions = {},
  ) {
    this.allowance = allowanceFor(settings, host);
  }

  /** What the token may not see is null in the answer, and is added to `hidden`. */
  async query<T>(query: string, variables: object, shape: z.ZodType<T>, hidden: HiddenPath[] = []): Promise<T> {
    const { json } = await this.#read(() => this.#call("POST", "graphql", { query, variables }));
    const { data, errors } = graphqlAnswer.parse(json);
    hidden.push(...errors.map(({ path }) => path));
    return parsed(shape, data);
  }

  /** Never sent twice, since one that got no answer may have been carried out. */
  async mutate<T>(query: string, variables: object, shape: z.ZodType<T>): Promise<T> {
    const { json } = await this.allowance.write(() => this.#call("POST", "graphql", { query, variables }));
    return parsed(shape, graphqlAnswer.parse(json).data);
  }

  /** `path` is under the REST API's root, with its parts encoded. */
  async rest<T>(method: "GET" | "POST", path: string, shape: z.ZodType<T>, body?: unknown): Promise<T> {
    const call = () => this.#call(method, path, body);
    const { json } = await (method === "GET" ? this.#read(call) : this.allowance.write(call));
    return parsed(shape, json);
  }

  /** Text that may be coloured. A newer gh prints that only with a flag, which an older one refuses. */
  async text(path: string): Promise<string> {
    const get = (flags: string[]) => this.#read(() => this.#call("GET", path, undefined, flags));
    const { text } = await get(["--allow-escape-sequences"]).catch((error: Error) =>
      /unknown flag/.test(error.message) ? get([]) : Promise.reject(error),
    );
    return text;
  }

  #read<T>(request: () => Promise<T>): Promise<T> {
    const once = () => this.allowance.read(request);
    return this.options.patient ? withRetries(once, this.options.onWait) : once();
  }

  async #call(method: string, path: string, body: unknown, flags: string[] = []): Promise<HttpResponse> {
    const { root, settings, host, allowance } = this;
    if (!this.options.patient) allowance.check();
    const program = findProgram(settings.gh_bin, root);
    if (!program) {
      const fix = "Install it from https://cli.github.com, or set gh_bin to its path.";
      throw new ServiceError("denied", `GitHub is reached through ${settings.gh_bin}, which was not found. ${fix}`);
    }
    this.#env ??= environmentFor(root, settings);
    const env = await this.#env;
    const args = ["api", ...flags, "--hostname", host, "--include", "--method", method, path];
    const input = body === undefined ? undefined : JSON.stringify(body);
    const how = { cwd: root, env, input, timeoutMs: TIMEOUT_MS };
    const result = await exec(program, input === undefined ? args : [...args, "--input", "-"], how);
    const answer = answerIn(result.out);
    if (answer) allowance.noteBudget(answer);
    const fault = answer && faultIn(answer, host, tokenSource(settings));
    if (answer && !fault && (result.code === 0 || answer.json !== undefined)) return answer;
    const error = fault ?? failureOf(result, host);
    if (env.GITHUB_TOKEN) error.message = error.message.replaceAll(env.GITHUB_TOKEN, "<token>");
    allowance.noteLimit(error);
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

/** `WHILLY_GH_TOKEN`, then `gh_prefer_keyring`, then `[github] token`, then whatever `gh` finds by itself. */
function tokenSource({ github_token: token, gh_prefer_keyring }: Settings): TokenSource {
  if (token?.from === "variable") return "setting";
  if (gh_prefer_keyring || !token) return "keyring";
  return token.from === "inherited" ? "inherited" : "setting";
}

async function environmentFor(root: string, settings: Settings) {
  const token = tokenSource(settings) === "keyring" ? undefined : await resolveSecret(settings, "github_token", root);
  return {
    GITHUB_TOKEN: token,
    GH_TOKEN: undefined,
    // gh sends this one to any host that it is aimed at, which is why `requireKnownHost` comes first.
    ...(tokenSource(settings) === "setting" && { GH_ENTERPRISE_TOKEN: token }),
    // These would colour the answer, or print the request.
    ...{ GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined, GH_DEBUG: undefined, DEBUG: undefined, NO_COLOR: "1" },
    ...{ GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", GH_TELEMETRY: "0" },
  };
}
