#!/usr/bin/env node
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { DIST, folderForBundle } from "./folder.js";

const folder = existsSync(DIST) ? DIST : folderForBundle();
// An install from a git URL can run no build step, so the first start does it.
if (!existsSync(folder)) await (await import("./bundle.js")).bundleOrExit({ replace: false, folder });
await import(pathToFileURL(join(folder, "main.mjs")).href);
