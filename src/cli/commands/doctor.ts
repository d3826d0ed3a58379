import { Option } from "commander";
import { EXIT } from "../../core/errors.ts";
import { count, oneLine } from "../../core/text.ts";
import type { Finding } from "../../doctor/note.ts";
import type { CliCommand } from "../entry.ts";

export const doctorCommand: CliCommand = {
  usage: "doctor",
  summary: "find what is wrong or left over, and say how to fix it; changes nothing",
  examples: ["whilly doctor", "whilly doctor --json"],
  options: [new Option("--no-gh", "do not ask GitHub whether the tasks' issues are closed")],
  trust: "inspects",
  async action(client, options) {
    const { areas, data } = await (await import("../../app/inspection.ts")).doctor(client, {
      gh: options.gh !== false,
    });
    const { findings, warnings } = data;
    const parts = areas.flatMap(({ area, notes }) => [
      area,
      ...(notes.length > 0 ? notes.flatMap(lines) : ["  not examined"]),
    ]);
    const verdict = findings.length > 0 ? count(findings.length, "finding") : "No findings";
    const text = `${parts.join("\n")}\n\n${verdict}${warnings.length > 0 ? `, ${count(warnings.length, "warning")}` : ""}.`;
    return { data, text, exitCode: data.healthy ? EXIT.ok : EXIT.failed };
  },
};

const MARKS = { ok: "ok", warning: "warning", finding: "FINDING" };

const lines = ({ level, text, fix }: Finding): string[] => [
  `  ${MARKS[level].padEnd(7)}  ${oneLine(text)}`,
  ...(fix ? [`           fix: ${fix}`] : []),
];
