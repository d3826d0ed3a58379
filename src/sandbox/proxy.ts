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
      throw new RequestError(`whilly's sandbox refused ${entry}. A person can allow it, with sandbox_hosts.\n`, 403);
    },
  });
  return (connection) => server.emit("connection", connection);
}
