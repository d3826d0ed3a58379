// The change adds no SQL that throws data away.
import { lineAt, newFaultsInText } from "./lib/change.js";
import { report } from "./lib/verdict.js";

const DESTRUCTIVE = [
  /\bdrop\s+(table|schema|database|column|partition)\s+(if\s+exists\s+)?[^\s;]+/gi,
  /\btruncate\s+table\s+[^\s;]+/gi,
  /\btruncate\s+[^\s;]+(?=\s*;|\s+(cascade|restart)\b)/gi,
  /\bdelete\s+from\s+[^\s;]+(?![^;]*\bwhere\b)/gi,
  /\bupdate\s+[^\s;]+\s+set\b(?![^;]*\bwhere\b)/gi,
  /\bop\.drop_(table|column)\([^)]*\)/g,
];

/** Blanks the comments. In Python a statement has no semicolon, so one is put where its call ends. */
function statementsOf(text, file) {
  const comments = file.endsWith(".sql") ? /--.*|\/\*[\s\S]*?\*\//g : /^[ \t]*#.*/gm;
  const code = text.replace(comments, (comment) => comment.replace(/./g, " "));
  return file.endsWith(".sql") ? code : code.replace(/("""|"|')(?=,?\s*\)\s*$)/gm, ";");
}

const faults = newFaultsInText(/\.(sql|py)$/, (text, file) => {
  const code = statementsOf(text, file);
  return DESTRUCTIVE.flatMap((pattern) => [...code.matchAll(pattern)]).map((match) => ({
    line: lineAt(code, match.index),
    message: `can destroy data: ${match[0].replace(/\s+/g, " ")}`,
  }));
});
report(faults, "No destructive SQL was added.");
