import type { Step } from "../api/step.ts";
import { agentStep } from "./agent.ts";
import { landStep } from "./land.ts";
import { setupStep } from "./setup.ts";
import { verifyStep } from "./verify.ts";

/** The kinds of step, by the name that a pipeline gives them. */
export const builtInSteps: ReadonlyMap<string, Step> = new Map([
  ["setup", setupStep],
  ["agent", agentStep],
  ["verify", verifyStep],
  ["land", landStep],
]);
