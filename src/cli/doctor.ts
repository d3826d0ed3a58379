import { EXIT } from "../core/errors.ts";
import { count, oneLine } from "../core/text.ts";
import { examine } from "../doctor/index.ts";
import type { Note } from "../doctor/note.ts";
import { say, sayJson } from "../terminal/output.ts";

const MARKS = { ok: "ok", warning: "warning", finding: "FINDING" };

export async function doctor(options: { json?: boolean; gh?: boolean }): Promise<void> {
  const areas = await examine(process.cwd(), { gh: options.gh !== false });
  const at = (wanted: Note["level"]) =>
    areas.flatMap(({ area, notes }) =>
      notes.flatMap(({ level, ...note }) => (level === wanted ? { area, ...note } : [])),
    );
  const [findings, warnings] = [at("finding"), at("warning")];
  if (findings.length > 0) process.exitCode = EXIT.failed;
  if (options.json) return sayJson({ healthy: findings.length === 0, findings, warnings, ok: at("ok") });

  for (const { area, notes } of areas)
    say([area, ...(notes.length > 0 ? notes.flatMap(lines) : ["  not examined"])].join("\n"));
  const verdict = findings.length > 0 ? count(findings.length, "finding") : "No findings";
  say(`\n${verdict}${warnings.length > 0 ? `, ${count(warnings.length, "warning")}` : ""}.`);
}

const lines = ({ level, text, fix }: Note): string[] => [
  `  ${MARKS[level].padEnd(7)}  ${oneLine(text)}`,
  ...(fix ? [`           fix: ${fix}`] : []),
];
