import type { Entry } from "./entry.ts";

export const UPKEEP: Entry[] = [];
