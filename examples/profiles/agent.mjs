#!/usr/bin/env node
// The examples' stand-in for a coding agent. It copies the example's `mistake` into its worktree, and next its `repair`.
import fs from "node:fs";
import { join } from "node:path";

const { WHILLY_ATTEMPT, WHILLY_RESULT_FILE } = process.env;
const folder = join(import.meta.dirname, WHILLY_ATTEMPT === "1" ? "mistake" : "repair");
const files = fs.readdirSync(folder, { recursive: true }).filter((file) => fs.statSync(join(folder, file)).isFile());
for (const file of files) fs.cpSync(join(folder, file), file);

const message = `Wrote ${files.join(", ")}.`;
console.log(message);
fs.writeFileSync(WHILLY_RESULT_FILE, JSON.stringify({ status: "complete", message }));
