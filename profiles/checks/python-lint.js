// Ruff has nothing to say about the changed files, under the project's own rules.
import { spawnSync } from "node:child_process";
import { changed } from "./lib/change.js";
import { findPython, works } from "./lib/python.js";
import { missing } from "./lib/verdict.js";

const files = changed(/\.pyi?$/);
if (files.length === 0) console.log("No Python file changed.");
else {
  const [program, ...args] =
    [[...findPython(), "-m", "ruff"], ["ruff"]].find((ruff) => works([...ruff, "--version"])) ??
    missing("Nothing was linted, because ruff is not installed. Install it.");
  // The project's settings may turn fixing on, and a check must not edit.
  args.push("check", "--no-fix", "--no-cache", "--force-exclude", "--", ...files);
  process.exitCode = spawnSync(program, args, { stdio: "inherit" }).status ?? 1;
}
