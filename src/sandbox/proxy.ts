import fs from "node:fs";
import type { Socket } from "node:net";
import { RequestError, Server } from "proxy-chain";
import { getProxyForUrl } from "proxy-from-env";
import { entryFor, isHostEntry, isHostListed } from "../core/hosts.ts";
import { disk } from "../system/disk.ts";
import type { GateOrder } from "./gate-order.ts";

const MOST_NOTED = 100;

/** Returns what takes a connection to the proxy. The list is read for each request, since a person can add to it. */
export function proxyFor({ allowed, refused }: GateOrder): (connection: Socket) => void {
  const noted = new Set<string>();
  const { server } = new Server({
    prepareRequestFunction({ hostname, port, isHttp }) {
      if (isHostListed(disk.read(allowed)?.split("\n") ?? [], hostname, port))
        return { upstreamProxyUrl: getProxyForUrl(`${isHttp ? "http" : "https"}://${hostname}:${port}`) || null };
      const entry = entryFor(hostname, port);
      if (isHostEntry(entry) && !noted.has(entry) && noted.size < MOST_NOTED) {
        noted.add(entry);
        fs.appendFileSync(refused, `${entry}\n`);
      }
      const text = `whilly's sandbox refused ${entry}. A person can allow it, with sandbox_hosts.\n`;
      // The proxy knows it by its name, which bundling can change.
      throw Object.assign(new RequestError(text, 403), { name: "RequestError" });
    },
  });
  // The proxy takes a connection with no address for one that has closed, and one through a socket file has none.
  return (connection) =>
    server.emit("connection", Object.defineProperty(connection, "remoteAddress", { value: "127.0.0.1" }));
}
