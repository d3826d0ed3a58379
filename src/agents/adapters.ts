import type { Adapter } from "../api/adapter.ts";

/** The built-in agents, by the name that settings and backlogs use. */
export const ADAPTERS: ReadonlyMap<string, Adapter> = new Map<string, Adapter>([]);
