import type { Places } from "../config/places.ts";
import type { Settings } from "../config/schema.ts";
import type { Policy } from "../core/task.ts";
import type { JournalWriter } from "../ports/job.ts";
import type { World } from "../ports/world.ts";

/** What each part of the controller works with. */
export interface Site {
  ledger: JournalWriter;
  world: World;
  settings: Settings;
  places: Places;
  /** Throws a `UserError` if the profile is broken. */
  policy(): Policy;
}
