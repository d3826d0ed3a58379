import { resolve } from "node:path";
import type { Settings } from "../config/schema.ts";
import { attempt } from "../core/errors.ts";
import { isClosed } from "../core/task.ts";
import { listed } from "../core/text.ts";
import { issueAt, type Repo, requireKnownHost } from "../trackers/github/address.ts";
import { Gh } from "../trackers/github/gh.ts";
import { openIssues } from "../trackers/github/issues.ts";
import type { DoctorContext } from "./context.ts";
import { edit, type Finding, finding, ok, warning } from "./note.ts";

/** Finds pending tasks whose issues have been closed. GitHub is asked only if a pending task has an issue. */
export async function examineIssues({ root, project, plans, asksGitHub }: DoctorContext): Promise<Finding[]> {
  if (project instanceof Error || !asksGitHub) return [];
  const known = new Map<string, Set<number> | Error>();
  const notes: Finding[] = [];
  for (const { path, tasks } of plans) {
    const open = Array.isArray(tasks) ? tasks.filter(({ status }) => !isClosed(status)) : [];
    const stale: string[] = [];
    for (const { spec, status } of open) {
      const at = status === "pending" && issueAt(spec.issue?.url ?? "");
      if (!at) continue;
      const key = JSON.stringify(at.repo).toLowerCase();
      const numbers = known.get(key) ?? (await attempt(() => openIn(root, project.settings, at.repo)));
      known.set(key, numbers);
      if (numbers instanceof Error)
        return [...notes, warning("issues_unknown", numbers.message, "whilly doctor --no-gh")];
      if (!numbers.has(at.number)) stale.push(spec.id);
    }
    if (stale.length === 0) continue;
    const text = `${path} has pending tasks whose issues are closed: ${listed(stale)}. Import it again, or skip them.`;
    notes.push(finding(stale.length === open.length ? "plan_ghost" : "plan_stale", text, edit(resolve(root, path))));
  }
  return notes.length > 0 ? notes : [ok("issues", "No pending task has a closed issue")];
}

async function openIn(root: string, settings: Settings, repo: Repo): Promise<Set<number>> {
  await requireKnownHost(root, settings.pr_remote, repo.host);
  const issues = await openIssues(new Gh(root, settings, repo.host), repo, { labels: [] });
  return new Set(issues.map(({ number }) => number));
}
