import type { Projection } from "../api/projection.ts";
import type { Places } from "../config/places.ts";
import type { Settings } from "../config/schema.ts";

export interface Archive {
  settings: Settings;
  places: Places;
  redact(text: string): string;
}

/** The projections that write the files in the log folder. */
export const recordKeepers = (_: Archive): Projection[] => [];
