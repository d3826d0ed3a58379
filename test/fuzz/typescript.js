// A module hook by which Node 20 imports the source as it is.
import fs from "node:fs";
import { transform } from "esbuild";

export async function load(url, context, next) {
  if (!url.endsWith(".ts")) return next(url, context);
  const options = { loader: "ts", target: "node20", sourcemap: "inline", sourcefile: url };
  const { code } = await transform(fs.readFileSync(new URL(url), "utf8"), options);
  return { format: "module", source: code, shortCircuit: true };
}
