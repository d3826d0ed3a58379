import { compliance } from "./compliance.ts";
import { events } from "./events.ts";
import { overview } from "./overview.ts";
import type { Surface } from "./surface.ts";
import { tasks } from "./tasks.ts";
import { workers } from "./workers.ts";

/** In the order of their keys. */
export const SURFACES: [Surface, ...Surface[]] = [overview, compliance, tasks, workers, events];
