import { needFor } from "../../core/messages/index.ts";
import type { ConversationState } from "../../core/state.ts";
import type { Need } from "../../core/task.ts";
import type { ProgramAgent } from "../../ports/agent.ts";
import type { Services } from "../../workspaces/services.ts";

/** Whether nobody is to be waited for at this conversation's pane. */
export const isUnattended = ({ settings }: Services, { attended, person }: ConversationState): boolean =>
  settings.unattended && !attended && !person;

export const NOBODY_THERE =
  "## Nobody is there\n\nThis run is unattended. Whatever needs a person's permission is refused, so do without it. " +
  "Where a choice is minor or easy to undo, make it yourself and name it in your report. Ask only what you cannot " +
  "go on without: a question sets your task aside until someone is back, which may be hours.";

/** Parks a task whose agent is not launched, because it would only meet the dialog that another has open. */
export const BEHIND_DIALOG: Need = { ...needFor("dialog", "behind_dialog"), parked: true };

/** A need of release 1.0.0 has no code. */
export const isBehindAnother = (need: Need): boolean =>
  need.code ? need.code === BEHIND_DIALOG.code : need.text === BEHIND_DIALOG.text;

/**
 * Whether the answer to this parked need goes in by a new launch, though the agent lives. It may not take typing, and
 * a paste would answer only the first question of a built-in agent's dialog.
 */
export function isAnsweredByRelaunch(need: Need | undefined, interactive: boolean, agent?: ProgramAgent): boolean {
  if (!need?.parked) return false;
  return !interactive || Boolean(need.modal && agent?.watched && agent.typing.by === "paste");
}
