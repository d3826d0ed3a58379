import type { Ledger } from "../api/job.ts";
import type { World } from "../api/world.ts";
import type { Places } from "../config/places.ts";
import type { Settings } from "../config/schema.ts";
import type { Policy } from "../core/task.ts";

/** What each part of the controller works with. */
export interface Site {
  ledger: Ledger;
  world: World;
  settings: Settings;
  places: Places;
  /** Throws a `UserError` if the profile is broken. */
  policy(): Policy;
}
