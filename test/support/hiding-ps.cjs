// Preloaded, this takes /proc away from whilly, and has its `ps` show no program's environment, which is the worst that
// macOS does. All else is the machine's own `ps`.
const childProcess = require("node:child_process");
const fs = require("node:fs");

const [{ lstatSync }, { spawn }] = [fs, childProcess];
fs.lstatSync = (path, ...rest) => lstatSync(path === "/proc/self/environ" ? "/proc/self/none" : path, ...rest);
childProcess.spawn = (program, args, ...rest) =>
  spawn(program, program === "ps" ? args.map((arg) => arg.replace(/^-xE/, "-x")) : args, ...rest);
