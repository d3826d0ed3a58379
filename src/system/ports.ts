import { randomInt } from "node:crypto";
import { createServer } from "node:net";

// Below the range that Linux and macOS give to outgoing connections, so a port stays free until it is used.
const FIRST_PORT = 20_000;
const LAST_PORT = 29_999;
const TRIES = 200;

export async function freePort(): Promise<number> {
  for (let tried = 0; tried < TRIES; tried++) {
    const port = randomInt(FIRST_PORT, LAST_PORT + 1);
    if (await canListen(port)) return port;
  }
  throw new Error(`no free port was found between ${FIRST_PORT} and ${LAST_PORT}`);
}

function canListen(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer();
    server.once("error", () => resolve(false));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });
}
