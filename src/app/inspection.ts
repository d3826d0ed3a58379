import { gatherFacts } from "../compliance/facts.ts";
import { reportOf } from "../compliance/report.ts";
import { redactorFor } from "../config/secrets.ts";
import { redacted } from "../core/secrets.ts";
import { examine } from "../doctor/index.ts";
import type { Finding } from "../doctor/note.ts";
import { requireRoot } from "../git/discover.ts";
import type { Client } from "./client.ts";

/** It changes nothing. */
export async function doctor({ folder }: Client, options: { gh: boolean }) {
  const areas = await examine(folder, options);
  const at = (wanted: Finding["level"]) =>
    areas.flatMap(({ area, notes }) =>
      notes.flatMap(({ level, ...note }) => (level === wanted ? { area, ...note } : [])),
    );
  const findings = at("finding");
  return { areas, data: { healthy: findings.length === 0, findings, warnings: at("warning"), ok: at("ok") } };
}

/** `docs` is a folder whose Markdown is compared with the settings. */
export async function compliance({ folder }: Client, docs: string | null) {
  const root = requireRoot(folder);
  const facts = await gatherFacts(root, docs);
  return redacted(reportOf(facts, new Date()), redactorFor(root, facts.project.settings));
}
