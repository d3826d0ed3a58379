#!/usr/bin/env node
// This folder is CommonJS, because starting Node's loader of ES modules takes a tenth of a short command's time.
const { run } = require("./load.js");

const dist = `${__dirname}/../dist`;
const start = () => run(dist);

// An install from a git URL can run no build step, so the first start does it.
if (require("node:fs").existsSync(dist)) start();
else require("./bundle.js").bundleOrExit({ replace: false }).then(start);
