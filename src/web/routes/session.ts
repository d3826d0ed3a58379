import type { FastifyRequest } from "fastify";
import { encode } from "uqr";
import { generateVAPIDKeys } from "web-push";
import * as z from "zod";
import { pairedDevices, pairing, revoke } from "../../app/devices.ts";
import type { Device, DeviceRole } from "../../config/devices.ts";
import {
  addDevice,
  PUSH_KEYS,
  pushKeysSchema,
  pushOf,
  pushSchema,
  readWebFile,
  removeDevice,
  roleSchema,
  setPush,
  spendCode,
  webFile,
} from "../../config/devices.ts";
import { isLoopback } from "../../core/hosts.ts";
import { oneLine } from "../../core/text.ts";
import { writePrivate } from "../../system/disk.ts";
import { type Access, cookieName } from "../access.ts";
import type { App } from "../http.ts";
import { found, Refused } from "../http.ts";
import type { Repositories } from "../repositories.ts";

/** The longest that browsers keep one. */
const COOKIE_SECONDS = 400 * 86_400;
const tags = ["Devices"];

export type BrowserSession = ReturnType<typeof sessionOf>;
export type Pairing = ReturnType<typeof pairingAt>;

const sessionOf = ({ caller }: FastifyRequest, { home }: Repositories) => ({
  role: caller?.role,
  device: caller?.device?.id ?? null,
  notified: Boolean(caller?.device && pushOf(caller.device)),
  home: home?.id ?? null,
  pushKey: pushKey(),
});

function pushKey(): string {
  const kept = readWebFile(pushKeysSchema, PUSH_KEYS);
  const keys = kept ?? generateVAPIDKeys();
  if (!kept) writePrivate(webFile(PUSH_KEYS), JSON.stringify(keys));
  return keys.publicKey;
}

function pairingAt(address: string, role: DeviceRole) {
  const link = pairing(address, role);
  return { ...link, isLocal: isLoopback(new URL(address).hostname), qr: encode(link.url, { border: 2 }).data };
}

function deviceOf({ caller }: FastifyRequest): Device {
  if (!caller?.device) throw new Refused(400, "no_device", "This route is for a browser that is signed in.");
  return caller.device;
}

export function sessionRoutes(app: App, access: Access, repositories: Repositories, address: () => string): void {
  const body = z.strictObject({
    token: z.string().max(1000).describe("A token, or a pairing code"),
    name: z.string().max(80).default("A browser"),
  });
  app.post(
    "/api/v1/session",
    {
      config: { access: "open" },
      schema: { tags, summary: "Swap a token or a code for a cookie and a key", body, security: [] },
    },
    async (request, reply) => {
      const { token, name } = request.body;
      const role = access.roleOf(token.trim()) ?? spendCode(token);
      if (!role || role === "metrics")
        throw new Refused(401, "unauthorized", "That code is wrong, used or too old. For a new one: whilly web pair");
      const origin = request.headers.origin ?? address();
      const { id, cookie, key } = addDevice({ name: oneLine(name), role, origin });
      const secure = origin.startsWith("https:");
      reply.setCookie(cookieName(id), cookie, {
        path: "/",
        httpOnly: true,
        sameSite: "lax",
        secure,
        maxAge: COOKIE_SECONDS,
      });
      return { key: `${id}.${key}` };
    },
  );

  app.get("/api/v1/session", { schema: { tags, summary: "What the caller may do" } }, async (request) =>
    sessionOf(request, repositories),
  );

  const forReaders = { config: { access: "read" } } as const;
  app.delete(
    "/api/v1/session",
    { ...forReaders, schema: { tags, summary: "Sign this browser out" } },
    async (request, reply) => {
      const device = deviceOf(request);
      removeDevice(device);
      reply.clearCookie(cookieName(device.id));
      return { ok: true };
    },
  );

  app.put(
    "/api/v1/session/push",
    {
      ...forReaders,
      schema: {
        tags,
        summary: "Have this browser notified, or no longer",
        body: z.object({ subscription: pushSchema.nullable() }),
      },
    },
    async (request) => {
      setPush(deviceOf(request), request.body.subscription);
      return { ok: true };
    },
  );

  app.post(
    "/api/v1/pairings",
    { schema: { tags, summary: "Make a code that signs one browser in", body: z.strictObject({ role: roleSchema }) } },
    async ({ body }) => pairingAt(address(), body.role),
  );

  app.get(
    "/api/v1/devices",
    { config: { access: "full" }, schema: { tags, summary: "The browsers that are signed in" } },
    async () => ({ devices: pairedDevices() }),
  );

  app.delete(
    "/api/v1/devices/:id",
    { schema: { tags, summary: "Sign one out", params: z.object({ id: z.string() }) } },
    async ({ params }) => found("device_not_found", () => revoke(params.id).data),
  );
}
