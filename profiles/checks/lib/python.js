// The project's own Python.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { missing } from "./verdict.js";

export const works = ([program, ...args]) => spawnSync(program, args, { stdio: "ignore" }).status === 0;

/** The words that start it. */
export function findPython() {
  const own = [".venv/bin/python", "venv/bin/python"].find(fs.existsSync);
  if (own) return [path.resolve(own)];
  if (fs.existsSync("uv.lock") && works(["uv", "--version"])) return ["uv", "run", "--frozen", "--quiet", "python"];
  if (fs.existsSync("poetry.lock") && works(["poetry", "--version"])) return ["poetry", "run", "python"];
  const onPath = (process.env.PATH ?? "").split(":").some((folder) => fs.existsSync(path.join(folder, "python3")));
  return onPath ? ["python3"] : missing("There is no .venv here and no python3 on PATH. Install Python.");
}
