#!/usr/bin/env node
import { run } from "./load.js";

const dist = `${import.meta.dirname}/../dist`;

// An install from a git URL can run no build step, so the first start does it.
if (!process.getBuiltinModule("fs").existsSync(dist))
  await (await import("./bundle.js")).bundleOrExit({ replace: false });

run(dist);
