import { createHash, randomBytes, randomInt, timingSafeEqual } from "node:crypto";
import { unlinkSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { disk, orMissing, writePrivate } from "../system/disk.ts";
import { jsonIn } from "../system/json.ts";
import { keysFolder } from "./places.ts";

// The browsers that may use `whilly web`, and the codes that let one in. Each is a file of its own with hashes alone,
// so any process can add or remove one while a server runs.

export const roleSchema = z.enum(["full", "read"]);
export type DeviceRole = z.output<typeof roleSchema>;

export const pushSchema = z.object({
  endpoint: z.url({ protocol: /^https$/ }).max(2000),
  keys: z.object({ p256dh: z.base64url().length(87), auth: z.base64url().length(22) }),
});

const deviceSchema = z.object({
  id: z.string(),
  name: z.string(),
  role: roleSchema,
  origin: z.string(),
  pairedAtMs: z.number(),
  cookieHash: z.string(),
  keyHash: z.string(),
});
export type Device = z.output<typeof deviceSchema>;

const codeSchema = z.object({ role: roleSchema, untilMs: z.number() });

export const CODE_MINUTES = 10;
/** None of them looks like another. Twelve make 59 bits. */
const CODE_LETTERS = "ABCDEFGHJKMNPQRSTVWXYZ23456789";

export const webFile = (...parts: string[]): string => join(keysFolder(), "web", ...parts);

export const newToken = (): string => randomBytes(32).toString("base64url");

export const hashOf = (secret: string): string => createHash("sha256").update(secret).digest("hex");

export const matches = (secret: string | undefined, hash: string): boolean =>
  secret !== undefined && timingSafeEqual(Buffer.from(hashOf(secret)), Buffer.from(hash));

/** A damaged file lets nobody in. */
export const readWebFile = <T>(schema: z.ZodType<T>, ...parts: string[]): T | undefined =>
  schema.safeParse(jsonIn(disk.read(webFile(...parts)) ?? "")).data;

const codeName = (code: string): string => hashOf(code.toUpperCase().replace(/[\s-]/g, ""));

/** It pairs one browser, for a few minutes. */
export function newCode(role: DeviceRole): string {
  for (const name of disk.list(webFile("codes")))
    if ((readWebFile(codeSchema, "codes", name)?.untilMs ?? Infinity) < Date.now()) disk.remove(webFile("codes", name));
  const group = () => Array.from({ length: 4 }, () => CODE_LETTERS[randomInt(CODE_LETTERS.length)]).join("");
  const code = [group(), group(), group()].join("-");
  writePrivate(webFile("codes", codeName(code)), JSON.stringify({ role, untilMs: Date.now() + CODE_MINUTES * 60_000 }));
  return code;
}

/** The role that the code gives, to the first who comes with it in time. */
export function spendCode(code: string): DeviceRole | undefined {
  const found = readWebFile(codeSchema, "codes", codeName(code));
  const isFirst = found && orMissing(() => unlinkSync(webFile("codes", codeName(code)))) !== null;
  return isFirst && found.untilMs > Date.now() ? found.role : undefined;
}

/**
 * A browser proves itself with two secrets. It sends its `cookie` to every port of the host, a task's own server
 * included, so that alone opens nothing. The `key` stays with the page's origin.
 */
export function addDevice(about: Pick<Device, "name" | "role" | "origin">) {
  const [id, cookie, key] = [randomBytes(4).toString("hex"), newToken(), newToken()];
  const device: Device = { ...about, id, pairedAtMs: Date.now(), cookieHash: hashOf(cookie), keyHash: hashOf(key) };
  writePrivate(webFile("devices", id), JSON.stringify(device));
  return { id, cookie, key };
}

export const deviceWith = (id: string): Device | undefined =>
  /^[0-9a-f]{8}$/.test(id) ? readWebFile(deviceSchema, "devices", id) : undefined;

export const devices = (): Device[] =>
  disk
    .list(webFile("devices"))
    .flatMap((id) => deviceWith(id) ?? [])
    .sort((a, b) => a.pairedAtMs - b.pairedAtMs);

export function removeDevice({ id }: Device): void {
  for (const kind of ["devices", "push"]) disk.remove(webFile(kind, id));
}

/** Where the device takes notifications, if it does. */
export const pushOf = ({ id }: Device) => readWebFile(pushSchema, "push", id);

export function setPush({ id }: Device, push: z.output<typeof pushSchema> | null): void {
  if (push) writePrivate(webFile("push", id), JSON.stringify(push));
  else disk.remove(webFile("push", id));
}

export const pushKeysSchema = z.object({ publicKey: z.string(), privateKey: z.string() });
export const PUSH_KEYS = "push-keys";
