// gate.mjs ORDER: a sandbox's only way to the network. `bin/outside.sh` runs it in the pane, so a confined agent
// outlives the controller.
import fs from "node:fs";
import net from "node:net";
import { join } from "node:path";

import type { GateOrder } from "./gate-order.ts";

const order: GateOrder = JSON.parse(process.argv[2] ?? "");
const socket = (name: string) => join(order.folder, name);

function relay(from: net.Socket, address: net.NetConnectOpts): void {
  const to = net.connect({ ...address, allowHalfOpen: true });
  from.on("error", () => to.destroy()).pipe(to);
  to.on("error", () => from.destroy()).pipe(from);
}

const serve = (onConnection: (from: net.Socket) => void) => net.createServer({ allowHalfOpen: true }, onConnection);

// Most programs never use the proxy, so it is loaded for the first that does.
let proxy: Promise<(from: net.Socket) => void> | undefined;
if (order.proxy) {
  const server = serve((from) => {
    proxy ??= import("./proxy.ts").then(({ proxyFor }) => proxyFor(order));
    from.on("error", () => {});
    void proxy.then((take) => take(from));
  });
  if (order.sharesLoopback) server.listen(order.proxy, "127.0.0.1", () => fs.mkdirSync(socket("open")));
  else server.listen(socket(`out-${order.proxy}`));
}
for (const port of order.outward)
  serve((from) => relay(from, { port, host: "localhost" })).listen(socket(`out-${port}`));
for (const port of order.inward) {
  const path = socket(`in-${port}`);
  // From inside, it could be made a link to any other socket.
  const isThere = () => fs.lstatSync(path, { throwIfNoEntry: false })?.isSocket();
  // Another program of the same workspace may have the port.
  serve((from) => (isThere() ? relay(from, { path }) : from.destroy()))
    .on("error", () => {})
    .listen(port, "127.0.0.1");
}

// The program may need the network while it ends. The shell that started both ends this, unless it was killed itself.
for (const name of ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"]) process.on(name, () => {});
const parent = process.ppid;
setInterval(() => process.ppid === parent || process.exit(), 1000).unref();
