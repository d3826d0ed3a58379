import { EXIT } from "../../core/errors.ts";
import { count, oneLine } from "../../core/text.ts";
import { say, sayJson } from "../output.ts";
import { examineAgents } from "./agents.ts";
import { examineIssues } from "./issues.ts";
import { examineJournal } from "./journal.ts";
import { examineLeftovers } from "./leftovers.ts";
import { attempt, finding, type Note } from "./note.ts";
import { admit, type Patient } from "./patient.ts";
import { examinePlans } from "./plans.ts";
import { examineRun } from "./run.ts";
import { examineSettings } from "./settings.ts";
import { examineTools } from "./tools.ts";
import { examineTrackers } from "./trackers.ts";

/** One that lacks what it needs, such as readable settings, gives no notes: another has reported the cause. */
const EXAMINATIONS: Record<string, (patient: Patient) => Note[] | Promise<Note[]>> = {
  tools: examineTools,
  settings: examineSettings,
  agents: examineAgents,
  plans: examinePlans,
  issues: examineIssues,
  trackers: examineTrackers,
  run: examineRun,
  leftovers: examineLeftovers,
  journal: examineJournal,
};

const MARKS = { ok: "ok", warning: "warning", finding: "FINDING" };

export async function doctor(options: { json?: boolean; gh?: boolean }): Promise<void> {
  const patient = await admit(process.cwd(), options.gh !== false);
  const areas = await Promise.all(
    Object.entries(EXAMINATIONS).map(async ([area, examine]) => {
      const notes = await attempt(() => examine(patient));
      return { area, notes: notes instanceof Error ? [unfinished(notes)] : notes };
    }),
  );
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

const unfinished = ({ message }: Error): Note =>
  finding("not_examined", `Mend this, then examine again: ${message}`, "whilly doctor");

const lines = ({ level, text, fix }: Note): string[] => [
  `  ${MARKS[level].padEnd(7)}  ${oneLine(text)}`,
  ...(fix ? [`           fix: ${fix}`] : []),
];
