import { messageOf, UserError } from "../core/errors.ts";

/** Long enough to type the password of a locked keyring. */
const TIMEOUT_MS = 60_000;

export const readKeyring = (service: string, user: string): Promise<string | null> =>
  withEntry(service, user, async (entry, signal) => (await entry.getPassword(signal)) ?? null);

export const writeKeyring = (service: string, user: string, secret: string): Promise<void> =>
  withEntry(service, user, (entry, signal) => entry.setPassword(secret, signal));

async function withEntry<T>(
  service: string,
  user: string,
  use: (entry: import("@napi-rs/keyring").AsyncEntry, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const keyring = await import("@napi-rs/keyring").catch(() => null);
  if (!keyring) throw new UserError("the keyring cannot be used without the optional package @napi-rs/keyring");
  try {
    // Left to itself the library falls back on the kernel's keyring, which forgets everything at a reboot.
    const entry = new keyring.AsyncEntry(service, user, { linux: { store: "secret-service" } });
    return await use(entry, AbortSignal.timeout(TIMEOUT_MS));
  } catch (error) {
    throw new UserError(`the keyring cannot be used (${messageOf(error).split("\n")[0]})`);
  }
}
