// Runs the project's tests, and fails if there are none. With the argument `python`, Python's are looked for first.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { now } from "./lib/change.js";
import { findPython, works } from "./lib/python.js";
import { missing } from "./lib/verdict.js";

/** What unittest, Django, pytest and Node's runner say of an empty suite. Some of them then exit with 0. */
const NONE_RAN = /^(Ran 0 tests|Found 0 test|=* ?no tests ran|[#ℹ] tests 0$)/m;
const LOCK_FILES = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };
const BUILD_FILES = {
  "go.mod": ["go", "test", "./..."],
  "Cargo.toml": ["cargo", "test"],
  gradlew: ["./gradlew", "test"],
  mvnw: ["./mvnw", "--batch-mode", "test"],
  "pom.xml": ["mvn", "--batch-mode", "test"],
  "build.sbt": ["sbt", "-batch", "test"],
  ".rspec": ["bundle", "exec", "rspec"],
};

const env = { ...process.env, CI: "true" };
const byFile = (table) => table[Object.keys(table).find(fs.existsSync)];

function pythonTests() {
  const files = now.select(/(^|\/)(test[^/]*|[^/]*_test)\.py$/);
  if (files.length === 0) return undefined;
  // An editable install may point at another checkout, whose code would be tested in place of this.
  if (fs.existsSync("src") && !fs.existsSync("src/__init__.py"))
    env.PYTHONPATH = [path.resolve("src"), env.PYTHONPATH].filter(Boolean).join(":");
  // Bytecode is trusted by size and whole seconds, so a quick small repair could go unseen.
  env.PYTHONDONTWRITEBYTECODE = "1";
  const python = findPython();
  const has = (module) => works([...python, "-c", `import ${module}`]);
  if (fs.existsSync("manage.py") && !has("pytest_django")) return [...python, "manage.py", "test", "--noinput"];
  if (has("pytest")) return [...python, "-m", "pytest", "-q"];
  // Discovery does not enter a folder that is no package.
  const plain = ["tests", "test"].find(
    (folder) => files.some((file) => file.startsWith(`${folder}/`)) && !fs.existsSync(`${folder}/__init__.py`),
  );
  return [...python, "-m", "unittest", "discover", "-s", plain ?? "."];
}

function otherTests() {
  const script = fs.existsSync("package.json") && JSON.parse(now.text("package.json")).scripts?.test;
  if (script && !script.includes("no test specified")) return [byFile(LOCK_FILES) ?? "npm", "run", "test"];
  return byFile(BUILD_FILES);
}

const command =
  (process.argv[2] === "python" ? (pythonTests() ?? otherTests()) : (otherTests() ?? pythonTests())) ??
  missing("There is no test suite: no test_*.py, test script in package.json, or known build file. Add tests.");

console.log(`$ ${command.join(" ")}`);
const child = spawn(command[0], command.slice(1), { env, stdio: ["ignore", "pipe", "pipe"] });
let ending = "";
for (const stream of [child.stdout, child.stderr])
  stream.setEncoding("utf8").on("data", (text) => {
    process.stdout.write(text);
    ending = (ending + text).slice(-2000);
  });
const [code] = await once(child, "close").catch(() => missing(`${command[0]} could not be started. Install it.`));
if (NONE_RAN.test(ending)) missing("No tests were collected. Add tests, or install the runner that they need.");
process.exitCode = code ?? 1;
