import { once } from "node:events";
import { createServer, request as requestPlain } from "node:http";
import { request as requestSecure } from "node:https";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import type { Bridge } from "../../ports/adapter.ts";
import { loginVariables, type Server } from "./server.ts";

/**
 * Opens OpenCode's terminal interface on the session. It never shows a dialog that opened before it was listening,
 * and the server cannot say when that is. So it connects through a relay, which sees it subscribe and load the session.
 */
export async function openInterface(bridge: Bridge, server: Server, session: string) {
  const relay = createServer((request, response) => {
    const { method, headers, url = "" } = request;
    const target = new URL(`${server.url}/${url.replace(/^\//, "")}`);
    const onward = (target.protocol === "https:" ? requestSecure : requestPlain)(target, {
      method,
      headers: { ...headers, host: target.host },
      agent: false,
    });
    onward.on("error", () => response.destroy());
    onward.on("response", (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.headers);
      pipeline(answer, response, () => {});
      if (answer.headers["content-type"]?.includes("event-stream")) relay.emit("subscribed");
      if (url.includes(`${session}/message`)) relay.emit("loaded");
    });
    request.pipe(onward);
  });
  await once(relay.listen(0, "127.0.0.1").unref(), "listening");

  const url = `http://127.0.0.1:${(relay.address() as AddressInfo).port}`;
  const direct = [process.env.no_proxy ?? process.env.NO_PROXY, "127.0.0.1"].filter(Boolean).join(",");
  return {
    listening: Promise.all([once(relay, "subscribed"), once(relay, "loaded")]),
    exited: bridge.runOnTerminal(["attach", url, "--dir", process.cwd(), "--session", session], {
      ...loginVariables(server),
      NO_PROXY: direct,
      no_proxy: direct,
    }),
  };
}
