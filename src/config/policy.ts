import { messageOf, UserError } from "../core/errors.ts";
import type { Check, Policy } from "../core/task.ts";
import { ISOLATIONS } from "../core/task.ts";
import { dangerIn } from "../guard/guard.ts";
import { NO_PROFILE, type Profile } from "./profile/index.ts";
import { idleStages, inWorkspace, lastGate, unmetIn } from "./profile/stages.ts";
import type { Settings } from "./schema.ts";

/** The settings and the profile together. The profile's checks come first. */
export function policyOf(settings: Settings, profile: Profile = NO_PROFILE): Policy {
  const { id, type, guidance, reviewPoints, channel, workspace } = profile;
  const all: Check[] = [
    ...profile.checks
      .filter(({ source }) => source !== "ci")
      .map((check) => ({ ...check, command: inWorkspace(profile, check.command) })),
    ...settings.checks.map(checkOf),
    ...settings.verify_commands.map((entry) => named("--verify-command", entry)),
    ...[
      ...settings.optional_checks.map((command) => ({ name: command, command })),
      ...settings.optional_verify_commands.map((entry) => named("--optional-verify-command", entry)),
    ].map((check) => ({ ...check, optional: true as const })),
  ];
  // Work that goes straight into the user's folder has no merge to wait for.
  const { review, review_before: before, pr } = settings;
  const atMerge = before === "merge" && ISOLATIONS[settings.isolation].hasBaseBranch;
  // A pull request is itself a review before the merge.
  const atPull = pr !== "off" && (atMerge || (pr === "plan" && before === "pr"));
  const reviewedAt = atMerge ? "merge" : "land";
  const ciChecks = profile.checks.filter(({ source }) => source === "ci");
  return {
    checks: all.filter(({ optional }) => !optional),
    optionalChecks: all.filter(({ optional }) => optional),
    ...(settings.merge_checks.length > 0 && {
      mergeChecks: settings.merge_checks.map((given) => ({ ...checkOf(given), source: "merge" })),
    }),
    review: review && !atPull ? reviewedAt : null,
    ...(pr !== "off" && { pr: { per: pr, approval: review && before === "pr", ciChecks } }),
    // Each task's pull request would conflict with the others over its tick.
    ...(settings.write_back === "commit" &&
      ISOLATIONS[settings.isolation].hasBaseBranch &&
      pr !== "task" && { ticksLand: true as const }),
    protected: [...profile.protected, ...settings.protected],
    profile: {
      id,
      type,
      guidance: [...(workspace === "." ? [] : [`The project is in the folder ${workspace}.`]), ...guidance],
      reviewPoints,
      channel,
      reviewStage: lastGate(profile)?.id ?? null,
      idleStages: idleStages(profile, pr !== "off"),
      unmet: unmetIn(profile, pr !== "off"),
    },
  };
}

function checkOf(given: Settings["checks"][number]): Check {
  if (typeof given === "string") return { name: given, command: given };
  const { command, paths, independent } = given;
  return { name: command, command, ...(paths && { paths }), ...(independent && { independent }) };
}

function named(flag: string, entry: string): Check {
  const [, name, command] = /^([^=]*?)\s*=\s*(.*)$/s.exec(entry) ?? [];
  if (name && command) return { name, command, source: "cli" };
  throw new UserError(`${flag} "${entry}" should be NAME=CMD, such as ${flag} unit="npm test".`);
}

/** A comma stands between two patterns, unless it is escaped or in brackets. */
const PATTERN = /(?:\\.|\[(?:\\.|[^\]\\])*\]|\{[\d,]*\}|\((?:\\.|[^()\\])*\)|[^,])+/g;

export const denyPatternsOf = ({ shell_deny_patterns: given }: Settings): RegExp[] =>
  given
    .flatMap((text) => text.match(PATTERN) ?? [])
    .flatMap((pattern) => {
      try {
        return pattern.trim() ? new RegExp(pattern.trim(), "i") : [];
      } catch (error) {
        throw new UserError(`shell_deny_patterns: ${messageOf(error)}. Commas stand between the patterns.`);
      }
    });

/** Throws for a command that the shell guard blocks, and returns its warnings. Each comes with where it is given. */
export function guardCommands(settings: Settings, commands: [string, string][]): string[] {
  const patterns = denyPatternsOf(settings);
  return commands.flatMap(([where, line]) => {
    const danger = dangerIn(line, patterns);
    const verdict = danger && `${where} ${danger.what} (${danger.rule})`;
    if (danger?.blocks) throw new UserError(`${verdict}, which whilly refuses to run. Change the command.`);
    return verdict ? `${verdict}.` : [];
  });
}
