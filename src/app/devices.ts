import type { DeviceRole } from "../config/devices.ts";
import { CODE_MINUTES, devices, newCode, pushOf, removeDevice } from "../config/devices.ts";
import { webAddress } from "../config/web-address.ts";
import { NoSuch, UserError } from "../core/errors.ts";
import { listed } from "../core/text.ts";
import type { Reply } from "./client.ts";
import { requirePerson } from "./command.ts";

const requireOwner = () => requirePerson("Who may use whilly web");

/** A link that signs one browser in. The code is after the #, which a browser sends nowhere. */
export function pairing(address: string, role: DeviceRole) {
  requireOwner();
  const code = newCode(role);
  return { url: `${new URL(address).origin}/#pair=${code}`, code, minutes: CODE_MINUTES };
}

export function pairWithRunning(role: DeviceRole) {
  const address = webAddress();
  if (!address) throw new UserError("whilly web is not running. Start it first.");
  return pairing(address, role);
}

export const pairedDevices = () =>
  devices().map((device) => {
    const { id, name, role, origin, pairedAtMs } = device;
    return { id, name, role, origin, paired_at: new Date(pairedAtMs).toISOString(), notified: Boolean(pushOf(device)) };
  });

/** With no id, all of them. */
export function revoke(id: string | undefined): Reply {
  requireOwner();
  const meant = devices().filter((device) => id === undefined || device.id === id);
  if (id !== undefined && meant.length === 0) throw new NoSuch(`There is no device "${id}". See: whilly web devices`);
  for (const device of meant) removeDevice(device);
  return {
    text: `Signed out: ${listed(meant.map(({ name }) => name)) || "nobody"}.`,
    data: { revoked: meant.map((device) => device.id) },
  };
}
