import { homedir } from "node:os";
import { resolve } from "node:path";
import * as z from "zod";
import type { Settings } from "../../config/schema.ts";
import { resolveSecret } from "../../config/secrets.ts";
import { ServiceError, UserError } from "../../core/errors.ts";
import { duration, oneLine, shorten } from "../../core/text.ts";
import { type HttpRequest, type HttpResponse, http } from "../../system/http.ts";
import { retryAfterMs, withRetries } from "../../system/retry.ts";
import { readTextFile } from "../../system/text-file.ts";

const PAGE_SIZE = 100;
const MAX_PAGES = 500;
/** Cloud takes a scoped token only here. */
const GATEWAY = "https://api.atlassian.com";
const CLOUD_SITE = /\.(atlassian\.net|jira\.com)$/;

interface JiraOptions {
  timeoutMs?: number;
  /** With it, a read is tried again after an outage or a rate limit. */
  onWait?: (why: string, ms: number) => void;
}

/** The variables that would give what is not set. */
export const missingCredentials = ({ jira_server_url, jira_username, jira_token, jira_auth_scheme }: Settings) =>
  [
    !jira_server_url && "JIRA_SERVER_URL",
    !jira_username && jira_auth_scheme === "basic" && "JIRA_USERNAME",
    !jira_token && "JIRA_API_TOKEN",
  ].filter((name) => name !== false);

const faults = z.object({
  errorMessages: z.array(z.string()).default([]),
  errors: z.record(z.string(), z.string()).default({}),
  /** The gateway's. */
  message: z.string().default(""),
});
const tenant = z.object({ cloudId: z.string().regex(/^[\w-]+$/) });
const serverInfo = z.object({ baseUrl: z.url({ protocol: /^https?$/ }) });
const paging = { total: z.number().optional(), isLast: z.boolean().optional() };

/** Jira has understood a request, and will not have it. `fields` has the ids of those that it finds fault with. */
export class Rejection extends ServiceError {
  constructor(
    key: string,
    readonly said: string,
    readonly fields: string[],
  ) {
    super("refused", `Jira refused a request about ${key} (${said}).`);
  }
}

/** Jira Cloud or Data Center, by its REST API. */
export class Jira {
  #api: string | undefined;
  #site: string | undefined;

  private constructor(
    private readonly server: string,
    public version: Settings["jira_api_version"],
    private readonly terms: HttpRequest,
    private readonly onWait: JiraOptions["onWait"],
  ) {}

  static async open(root: string, settings: Settings, { timeoutMs = 15_000, onWait }: JiraOptions = {}): Promise<Jira> {
    const missing = missingCredentials(settings);
    if (missing.length > 0) {
      throw new UserError(
        `Jira is not set up: export ${missing.join(", ")}, or write server_url, username and token under [jira] with whilly config edit.${missing.includes("JIRA_USERNAME") ? " A personal access token of Data Center needs JIRA_AUTH_SCHEME=bearer, and no user name." : ""}`,
      );
    }
    const { jira_server_url = "", jira_username, jira_auth_scheme, jira_ca_file, jira_verify_ssl } = settings;
    const token = await resolveSecret(settings, "jira_token", root);
    if (/[^ -~]/.test(token)) throw new UserError("The Jira token has a character that no token has. Copy it again.");
    const login = Buffer.from(`${jira_username}:${token}`).toString("base64");
    const headers = { authorization: jira_auth_scheme === "bearer" ? `Bearer ${token}` : `Basic ${login}` };
    const caFile = jira_ca_file && resolve(root, jira_ca_file.replace(/^~(?=\/)/, homedir));
    const tls = {
      rejectUnauthorized: jira_verify_ssl,
      ...(caFile && { ca: readTextFile(caFile, `${jira_ca_file} (jira.ca_file)`).text }),
    };
    const { origin, pathname } = new URL(jira_server_url);
    const server = origin + pathname.replace(/\/(browse|rest|secure)\/.*|\/+$/, "");
    return new Jira(server, settings.jira_api_version, { headers, timeoutMs, tls }, onWait);
  }

  /** Where people see the tickets, which is not the gateway. */
  async site(): Promise<string> {
    if (new URL(this.server).origin !== GATEWAY) return this.server;
    this.#site ??= (await this.get("serverInfo", serverInfo)).baseUrl.replace(/\/+$/, "");
    return this.#site;
  }

  async get<Shape extends z.ZodType>(path: string, shape: Shape): Promise<z.output<Shape>> {
    const ask = () => this.#request(path, {});
    const { json } = await (this.onWait ? withRetries(ask, this.onWait) : ask());
    const { data, error } = shape.safeParse(json);
    if (!error) return data;
    const place = json === undefined ? "it is not JSON" : `at ${error.issues[0]?.path.join(".") || "its top"}`;
    throw new ServiceError("refused", `${this.server} does not answer as Jira does (${place}). Check JIRA_SERVER_URL.`);
  }

  /** The server may give fewer to a page than are asked for. */
  async all<Item extends z.ZodType>(path: string, list: "comments" | "values", item: Item): Promise<z.output<Item>[]> {
    const items: z.output<Item>[] = [];
    const shape = z.object({ ...paging, comments: z.array(item).default([]), values: z.array(item).default([]) });
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const page = await this.get(`${path}?startAt=${items.length}&maxResults=${PAGE_SIZE}`, shape);
      items.push(...page[list]);
      if (page[list].length === 0 || (page.isLast ?? items.length >= (page.total ?? 0))) return items;
    }
    throw new ServiceError("refused", `Jira has more than ${MAX_PAGES} pages of ${path}, which is over the limit.`);
  }

  /** It is sent once. */
  async post(path: string, json: object): Promise<void> {
    await this.#request(path, { method: "POST", json });
  }

  /**
   * A Cloud site takes a scoped token for nobody's, and answers as it would a stranger: with a 404, or even with the
   * ticket. So it is first asked who the caller is.
   */
  async #findApi(): Promise<string> {
    const { origin, hostname } = new URL(this.server);
    if (!CLOUD_SITE.test(hostname)) return this.server;
    const ask = async (url: string, more?: Partial<HttpRequest>) => {
      const response = await this.#send(url, more);
      if (response.status === 429 || response.status >= 500) throw this.#faultIn(response);
      return response;
    };
    if ((await ask(`${this.server}/rest/api/${this.version}/myself`)).status === 200) return this.server;
    const { data } = tenant.safeParse((await ask(`${origin}/_edge/tenant_info`, { headers: {} })).json);
    return data ? `${GATEWAY}/ex/jira/${data.cloudId}` : this.server;
  }

  #send(url: string, more?: Partial<HttpRequest>): Promise<HttpResponse> {
    const service = new URL(url).origin === GATEWAY ? `Jira's gateway ${GATEWAY}` : "Jira";
    return http(service, url, { ...this.terms, ...more }).catch((error: ServiceError) => {
      if (error.kind === "denied")
        throw new ServiceError("denied", `${error.message} Name your company's certificates in JIRA_CA_FILE.`);
      throw new ServiceError(error.kind, error.message, 0, "Try again, or check JIRA_SERVER_URL.");
    });
  }

  async #request(path: string, more: Partial<HttpRequest>): Promise<HttpResponse> {
    this.#api ??= await this.#findApi();
    const response = await this.#send(`${this.#api}/rest/api/${this.version}/${path}`, more);
    const { status, json } = response;
    const isJiras = typeof json === "object" && json !== null && "errorMessages" in json;
    // Data Center has no version 3, and answers with its login page or a bare 404.
    const isLost = [302, 404].includes(status) ? !isJiras : status === 200 && json === undefined;
    if (this.version === "3" && !more.method && isLost) {
      this.version = "2";
      return this.#request(path, more).catch((error: unknown) => {
        this.version = "3";
        throw error;
      });
    }
    if (status < 300) return response;
    throw this.#faultIn(response, path.split(/[/?]/)[1]);
  }

  #faultIn({ status, header, json }: HttpResponse, key = ""): ServiceError {
    const { errorMessages = [], errors = {}, message = "" } = faults.safeParse(json).data ?? {};
    const words = shorten(oneLine([...errorMessages, ...Object.values(errors), message].join(" ")), 300);
    const said = `HTTP ${status}${words && `: ${words}`}`;
    const waitMs = retryAfterMs(header("retry-after"));
    const later = `Try again ${waitMs ? `in ${duration(waitMs)}` : "later"}.`;
    if (status === 429) return new ServiceError("outage", "Jira limits the rate of requests.", waitMs, later);
    if (status >= 500) return new ServiceError("outage", `Jira is out of order (${said}).`, waitMs, later);
    // A refused login may go on as nobody's, for whom the ticket does not exist.
    const login = header("x-seraph-loginreason") ?? "";
    if (login.includes("AUTHENTICATION_DENIED"))
      return new ServiceError(
        "denied",
        `Jira has locked the login after failed tries. Sign in once at ${this.server} in a browser.`,
      );
    if (/scope does not match/i.test(message))
      return new ServiceError(
        "denied",
        `The Jira token lacks a scope (${said}). Make one with read:jira-work and write:jira-work.`,
      );
    if (status === 401 || login.includes("AUTHENTICATED_FAILED")) {
      const fix =
        "Check JIRA_USERNAME and JIRA_API_TOKEN; a personal access token of Data Center needs JIRA_AUTH_SCHEME=bearer.";
      return new ServiceError("denied", `Jira refused the login (HTTP ${status}). ${fix}`);
    }
    if (status === 403)
      return new ServiceError(
        "denied",
        `Jira does not let this account do that${key && ` to ${key}`} (${said}). Ask the project's administrator for the permission.`,
      );
    if (status === 404 && !key)
      return new ServiceError("missing", `There is no Jira at ${this.server}. Check JIRA_SERVER_URL.`);
    if (status === 404)
      return new ServiceError(
        "missing",
        `${this.server} has no ticket ${key}, or this account cannot see it. Check the key and the token.`,
      );
    if (status < 400)
      return new ServiceError(
        "denied",
        `${this.server} sends whilly elsewhere (${said}), and the token does not follow. Put Jira's own address in JIRA_SERVER_URL.`,
      );
    return new Rejection(key || "the site", said, Object.keys(errors));
  }
}
