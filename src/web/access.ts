import type { FastifyRequest } from "fastify";
import type { Device, DeviceRole } from "../config/devices.ts";
import { devices, deviceWith, hashOf, matches, newToken } from "../config/devices.ts";
import { UserError } from "../core/errors.ts";
import { isLoopback } from "../core/hosts.ts";
import { Refused } from "./http.ts";

/** `metrics` is Python Whilly's token for that one route. */
export interface Caller {
  role: DeviceRole | "metrics";
  device?: Device;
}

declare module "fastify" {
  interface FastifyRequest {
    caller: Caller | null;
  }
  interface FastifyContextConfig {
    /** Without it, a route that only gets needs `read`, and any other `full`. */
    access?: Caller["role"] | "open";
  }
}

const VARIABLES = { full: "WHILLY_WEB_TOKEN", read: "WHILLY_WEB_READ_TOKEN", metrics: "WHILLY_METRICS_TOKEN" } as const;
const SHORTEST_TOKEN = 16;
const RANKS = ["metrics", "read", "full"];

export const cookieName = (device: string): string => `whilly_${device}`;

/** Who may come in, and under which names. */
export class Access {
  /** Set if the person has given no token. */
  readonly newToken: string | undefined;
  readonly #hashes: [Caller["role"], string][] = [];

  /** It takes the tokens out of the environment, so that nothing which this process starts has them. */
  constructor(private readonly names: { hostname: string; outside: URL | undefined }) {
    this.newToken = process.env[VARIABLES.full]?.trim() ? undefined : newToken();
    for (const [role, name] of Object.entries(VARIABLES) as [Caller["role"], string][]) {
      const token = process.env[name]?.trim() || (role === "full" && this.newToken);
      delete process.env[name];
      if (!token) continue;
      if (token.length < SHORTEST_TOKEN && role !== "metrics")
        throw new UserError(`${name} needs ${SHORTEST_TOKEN} characters or more. Make one with: openssl rand -hex 32`);
      if (this.#hashes.some(([, hash]) => matches(token, hash)))
        throw new UserError(`${name} is the same as a token that allows more. Give it a value of its own.`);
      this.#hashes.push([role, hashOf(token)]);
    }
  }

  roleOf(token: string): Caller["role"] | undefined {
    return this.#hashes.find(([, hash]) => matches(token, hash))?.[0];
  }

  /** Throws unless the request may go on. */
  admit(request: FastifyRequest): void {
    this.#checkNames(request);
    request.caller = this.#callerOf(request);
    const { access = ["GET", "HEAD"].includes(request.method) ? "read" : "full" } = request.routeOptions.config;
    if (access === "open") return;
    if (!request.caller) throw signedOut();
    if (RANKS.indexOf(request.caller.role) < RANKS.indexOf(access))
      throw new Refused(403, "read_only", "This token or device may only look.");
  }

  /** A page elsewhere can point its own name at this machine, or send a request here. */
  #checkNames({ headers: { host = "", origin } }: FastifyRequest): void {
    const { hostname, outside } = this.names;
    const asked = URL.canParse(`http://${host}`) ? new URL(`http://${host}`).hostname : "";
    // A tunnel may bring it to any port.
    if (!isLoopback(asked) && ![hostname, outside?.hostname].includes(asked))
      throw new Refused(
        403,
        "wrong_host",
        "whilly does not go by that name. Start it with --url and the address that you use.",
      );
    if (origin !== undefined && ![`http://${host}`, `https://${host}`, outside?.origin].includes(origin))
      throw new Refused(403, "wrong_origin", "Only whilly's own pages may call it.");
  }

  #callerOf({ headers, cookies }: FastifyRequest): Caller | null {
    const bearer = /^Bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1];
    const role = bearer && this.roleOf(bearer);
    if (role) return { role };
    // A browser can give a WebSocket no header but this one.
    const proof = headers["x-whilly-device"] ?? headers["sec-websocket-protocol"]?.split(/, */)[1];
    const [id = "", key] = String(proof).split(".");
    const device = deviceWith(id);
    const isIt = device && matches(key, device.keyHash) && matches(cookies[cookieName(id)], device.cookieHash);
    return isIt ? { role: device.role, device } : null;
  }
}

const signedOut = (): Refused =>
  new Refused(
    401,
    "unauthorized",
    "Send the token as a bearer, or sign this browser in with a link from: whilly web pair",
  );

/** For a connection that stays open. */
export const isRevoked = ({ caller }: FastifyRequest): boolean =>
  Boolean(caller?.device && !deviceWith(caller.device.id));

/** That is enough for the empty page, which a browser asks for without its key. */
export const hasCookie = ({ cookies }: FastifyRequest): boolean =>
  devices().some(({ id, cookieHash }) => matches(cookies[cookieName(id)], cookieHash));
