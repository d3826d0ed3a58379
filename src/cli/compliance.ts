import { statSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { gatherFacts } from "../compliance/facts.ts";
import { markdownOf } from "../compliance/markdown.ts";
import { reportOf } from "../compliance/report.ts";
import { redacted, redactorFor } from "../config/secrets.ts";
import { messageOf, UserError } from "../core/errors.ts";
import { requireRoot } from "../git/discover.ts";
import { withFolder } from "../system/disk.ts";
import { jsonText, say, sayJson } from "../terminal/output.ts";

interface Options {
  format?: "markdown" | "json";
  json?: boolean;
  out?: string;
  repo?: string;
  docs?: string;
}

export async function compliance({ format, json, out, repo, docs }: Options): Promise<void> {
  const root = requireRoot(repo === undefined ? process.cwd() : requireFolder("--repo", repo));
  const facts = await gatherFacts(root, docs === undefined ? null : requireFolder("--docs", docs));
  const report = redacted(reportOf(facts, new Date()), redactorFor(root, facts.project.settings));
  const asJson = json || format === "json";
  if (out === undefined) return asJson ? sayJson(report) : say(markdownOf(report));
  try {
    writeFileSync(withFolder(out), `${asJson ? jsonText(report, 2) : markdownOf(report)}\n`);
  } catch (error) {
    throw new UserError(`--out: "${out}" cannot be written (${messageOf(error)}). Name another file.`);
  }
  const { overall_status } = report.summary;
  if (json) sayJson({ overall_status, out: resolve(out) });
  else say(`Wrote ${out}. Overall status: ${overall_status}.`);
}

function requireFolder(flag: string, path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return resolve(path);
  throw new UserError(`${flag}: there is no folder "${path}".`);
}
