// Has Python's own parsers read source and data files.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { before, formerName } from "./change.js";
import { findPython } from "./python.js";

function parse(files) {
  if (files.length === 0) return [];
  const [program, ...args] = [...findPython(), path.join(import.meta.dirname, "parse.py")];
  return JSON.parse(execFileSync(program, args, { input: JSON.stringify(files), maxBuffer: Infinity }));
}

function wasBroken(file) {
  if (!formerName(file)) return false;
  const folder = fs.mkdtempSync(path.join(tmpdir(), "whilly-check-"));
  try {
    const copy = path.join(folder, path.basename(file));
    fs.writeFileSync(copy, before.bytes(formerName(file)));
    return parse([copy])[0] !== null;
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/** The first fault of each file, unless it did not parse in the base either, as a template would not. */
export const parseFaults = (files) =>
  parse(files).flatMap((fault, index) => (fault && !wasBroken(files[index]) ? [{ file: files[index], ...fault }] : []));
