#!/usr/bin/env node
import { existsSync } from "node:fs";

const main = new URL("../dist/main.js", import.meta.url);

// An install from a git URL can run no build step, so the first start does it.
if (!existsSync(main)) await (await import("./bundle.js")).bundleOrExit({ replace: false });

await import(main.href);
