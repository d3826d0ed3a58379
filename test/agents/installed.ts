import fs from "node:fs";
import path from "node:path";
import { ADAPTERS } from "../../src/agents/adapters.ts";
import { has } from "../../src/agents/versions.ts";
import { PACKAGE } from "../support/project.ts";

/** The real agents are those of this package's own install, or of the npm prefix in AGENTS_FROM to try other versions. */
const MODULES = path.resolve(process.env.AGENTS_FROM ?? PACKAGE, "node_modules");

export const installed = (name) => path.join(MODULES, ".bin", name);

/** Whether the installed agent has one of its adapter's features. */
export const installedHas = (name, feature) => has(versionOf(name), ADAPTERS.get(name).features[feature]);

export const versionOf = (name) =>
  JSON.parse(fs.readFileSync(path.join(MODULES, ADAPTERS.get(name).package, "package.json"), "utf8")).version;
