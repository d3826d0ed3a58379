import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Option } from "commander";
import { messageOf, UserError } from "../../core/errors.ts";
import { jsonText, say, sayJson } from "../../terminal/output.ts";
import type { CliCommand } from "../entry.ts";

export const complianceCommand: CliCommand = {
  usage: "compliance",
  summary: 'show that "done" held, from the settings, the journal and git',
  examples: ["whilly compliance report"],
  commands: [
    {
      usage: "report",
      summary: "rate each safeguard, and list what landed with its checks and approver",
      examples: ["whilly compliance report", "whilly compliance report --format json --out report.json"],
      options: [
        new Option("--format <format>", "how to write it (default: markdown)").choices(["markdown", "json"]),
        new Option("--out <file>", "write it to this file"),
        new Option("--repo <folder>", "a project other than the one you are in"),
        new Option("--docs <folder>", "compare the settings that its Markdown names with those in force"),
      ],
      trust: "inspects",
      async action(client, { format, json, out, repo, docs }) {
        const folder = repo === undefined ? client.folder : requireFolder("--repo", repo);
        const report = await (await import("../../app/inspection.ts")).compliance(
          { ...client, folder },
          docs === undefined ? null : requireFolder("--docs", docs),
        );
        const { markdownOf } = await import("../../compliance/markdown.ts");
        const asJson = json || format === "json";
        if (out === undefined) return asJson ? sayJson(report) : say(markdownOf(report));
        try {
          mkdirSync(dirname(out), { recursive: true });
          writeFileSync(out, `${asJson ? jsonText(report, 2) : markdownOf(report)}\n`);
        } catch (error) {
          throw new UserError(`--out: "${out}" cannot be written (${messageOf(error)}). Name another file.`);
        }
        const { overall_status } = report.summary;
        return {
          data: { overall_status, out: resolve(out) },
          text: `Wrote ${out}. Overall status: ${overall_status}.`,
        };
      },
    },
  ],
};

function requireFolder(flag: string, path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return resolve(path);
  throw new UserError(`${flag}: there is no folder "${path}".`);
}
