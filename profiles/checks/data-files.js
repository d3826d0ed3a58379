// Changed CSV, TSV, JSON and JSON Lines files are well formed.
import { changed } from "./lib/change.js";
import { parseFaults } from "./lib/parse.js";
import { report } from "./lib/verdict.js";

/** A pipeline's tests need bad input. */
const BAD_ON_PURPOSE = /(^|[^a-z])(bad|broken|corrupt(ed)?|invalid|malformed)[^a-z]/i;
/** Tools' settings are no data, and may have comments. */
const SETTINGS = /(^|\/)(\.|[jt]sconfig[^/]*$)/;

const files = changed(/\.(csv|tsv|json|jsonl|ndjson)$/).filter(
  (file) => !BAD_ON_PURPOSE.test(file) && !SETTINGS.test(file),
);
const faults = parseFaults(files);
report(faults, `No newly malformed data. Files read: ${files.length}.`);
if (faults.length > 0)
  console.log('A fixture that is meant to be malformed needs "malformed" or "invalid" in its path.');
