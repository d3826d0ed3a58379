import { readFileSync } from "node:fs";
import { disk } from "../system/disk.ts";
import type { KeeperOrder } from "./launcher.ts";
import { TerminalLog } from "./terminal-log.ts";

// The process that copies one terminal's output to its log, whether or not a controller is running. `bin/keep-log.sh`
// starts it with the output on stdin, and its order on descriptor 3.

const ORDER_DESCRIPTOR = 3;
/** A child that outlives the program can hold the terminal open. The log is whole once a period brings this little. */
const QUIET = { ms: 500, bytes: 64 * 1024 };

const order = JSON.parse(readFileSync(ORDER_DESCRIPTOR, "utf8")) as KeeperOrder;
const log = new TerminalLog(order);
let bytesInPeriod = 0;
let hadExited = false;

const watch = setInterval(() => {
  if (hadExited && bytesInPeriod < QUIET.bytes) {
    clearInterval(watch);
    log.flush();
    disk.remove(order.live);
  }
  hadExited = disk.size(order.exit) > 0;
  bytesInPeriod = 0;
}, QUIET.ms).unref();

process.stdin.on("data", (bytes: Buffer) => {
  bytesInPeriod += bytes.length;
  log.write(bytes);
});
process.stdin.on("end", () => {
  clearInterval(watch);
  log.close();
  disk.remove(order.live);
});
