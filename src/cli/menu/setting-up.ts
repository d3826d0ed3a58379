import type { Entry } from "./entry.ts";

export const SETTING_UP: Entry[] = [];
