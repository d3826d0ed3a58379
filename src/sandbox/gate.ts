// gate.mjs ORDER PROGRAM ARGUMENT...: starts a sandbox, and is its only way to the network for as long as it lives. It
// runs in the pane, so a confined agent outlives the controller.
import fs from "node:fs";
import net from "node:net";
import { join } from "node:path";
import { exitCodeOf, start } from "../system/exec.ts";
import { isForStarter } from "../system/starter.ts";
import type { GateOrder } from "./gate-order.ts";

const [text = "", program = "", ...args] = process.argv.slice(2);
const order: GateOrder = JSON.parse(text);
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
  server.listen(
    order.sharesLoopback ? { port: order.proxy, host: "127.0.0.1" } : { path: socket(`out-${order.proxy}`) },
  );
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

// These reach the program too, which is left to end in its own time.
for (const name of ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"]) process.on(name, () => {});
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => isForStarter(name)));
const code = await exitCodeOf(start(program, args, { stdio: "inherit", env, extendEnv: false }));
fs.rmSync(order.folder, { recursive: true, force: true });
process.exit(code);
