// Changed Python files compile, including those that no test imports.
import { changed } from "./lib/change.js";
import { parseFaults } from "./lib/parse.js";
import { report } from "./lib/verdict.js";

const files = changed(/\.py$/);
report(parseFaults(files), `No new syntax errors. Python files read: ${files.length}.`);
