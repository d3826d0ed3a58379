import type { Assignment, Permissions } from "../../ports/adapter.ts";
import { LOCAL_GIT } from "../local-git.ts";

const SANDBOXES = { read: "read-only", edits: "workspace-write", all: "danger-full-access" };

/** Any command may run inside Codex's sandbox. To leave it the model must ask, and `isAllowed` is heard first. */
export const permissionOptions = (permissions: Permissions): string[] => [
  `--sandbox=${SANDBOXES[permissions]}`,
  ...["-c", `approval_policy="${permissions === "all" ? "never" : "on-request"}"`],
  ...["-c", 'approvals_reviewer="user"'],
];

/** Words and quoted text in which a shell finds nothing to run or redirect. */
const PLAIN_COMMAND = /(?:[\w@%+=:,./* -]|'[^']*'|"[^"$`\\]*")+/g;

/** Whether this line may leave the sandbox unasked: a check, or allowed commands joined by `&&`. A reader has only the checks. */
export function isAllowed(line: string, rules: Pick<Assignment, "permissions" | "checks" | "allow">): boolean {
  if (rules.checks.includes(line.trim())) return true;
  if (!/^x(&&x)*$/.test(line.trim().replace(PLAIN_COMMAND, "x"))) return false;
  const prefixes = rules.permissions === "read" ? [] : [...LOCAL_GIT, ...rules.allow];
  return (line.match(PLAIN_COMMAND) ?? [])
    .map((command) => command.trim())
    .every(
      (command) => rules.checks.includes(command) || prefixes.some((start) => `${command} `.startsWith(`${start} `)),
    );
}
