import { statSync } from "node:fs";
import type { Settings } from "../../config/schema.ts";
import { commandOf } from "../../config/values.ts";
import { UserError } from "../../core/errors.ts";
import { TEST_FILE } from "../../core/test-changes.ts";
import { filesIn } from "../../git/probe.ts";
import { detectProject } from "../../onboarding/detect/index.ts";
import { lastAsked } from "../../trackers/jira/classify.ts";
import type { TicketSnapshot } from "../../trackers/jira/snapshot.ts";
import type { Ticket } from "../../trackers/jira/ticket.ts";

const MAX_LISTED = 50;

export interface Readiness {
  repo_path: string | null;
  verdict: "ready_for_testing" | "needs_test_plan" | "needs_repo_choice" | "needs_human_context" | "blocked";
  test_commands: string[];
  detected_files: string[];
  test_files: string[];
  missing_context: string[];
  /** What stands in the way, and what to do about it. */
  reason: string | null;
}

/** Whether an agent's work on the ticket could be judged. `settings` is null for a folder other than this project's. */
export async function readinessOf(
  ticket: Ticket,
  snapshot: TicketSnapshot,
  folder: string | null,
  settings: Settings | null,
): Promise<Readiness> {
  if (folder && !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new UserError(`--readiness-repo-path: ${folder} is not a folder.`);
  const detected = folder ? detectProject(folder).checks.filter(({ kind }) => kind === "test") : [];
  const configured = folder && settings ? [...settings.checks.map(commandOf), ...settings.verify_commands] : [];
  const commands = [...new Set([...configured, ...detected.map(({ command }) => command)])];
  const tests = (folder ? await filesIn(folder) : []).filter((path) => TEST_FILE.test(path));
  const { missing_context: lacks } = snapshot.classification;
  const untested = [...(commands.length > 0 ? [] : ["test_command"]), ...(tests.length > 0 ? [] : ["test_files"])];
  const hurdles: [Readiness["verdict"], unknown, string][] = [
    [
      "blocked",
      lastAsked(snapshot.comment_commands)?.action === "cancel",
      "A comment says /whilly cancel. A later /whilly continue lifts that.",
    ],
    ["blocked", ticket.blockers.length > 0, `It is blocked by ${ticket.blockers.join(", ")}. Resolve that first.`],
    ["blocked", /^blocked$/i.test(ticket.status), "Its status is Blocked. Move it on first."],
    [
      "needs_repo_choice",
      !folder,
      "No checkout of its repository is chosen. Give --repo-kind same, or --readiness-repo-path.",
    ],
    [
      "needs_human_context",
      lacks.includes("description"),
      "Its description says next to nothing. Write what is wanted in the ticket.",
    ],
    [
      "needs_test_plan",
      commands.length === 0,
      "No test command was found. Set checks in whilly.toml, or give --verify-command.",
    ],
    ["needs_test_plan", tests.length === 0, "The repository has no test files. Add a first one."],
  ];
  const [verdict = "ready_for_testing", , reason = null] = hurdles.find(([, stands]) => stands) ?? [];
  return {
    ...{ repo_path: folder, verdict, test_commands: commands },
    detected_files: [...new Set(detected.map(({ file }) => file))],
    test_files: tests.slice(0, MAX_LISTED),
    missing_context: [...lacks, ...(folder ? untested : ["repository"])],
    reason,
  };
}
