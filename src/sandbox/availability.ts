import type { Settings } from "../config/schema.ts";
import { attempt } from "../core/errors.ts";
import { probeSandbox } from "./probe.ts";

/** Why no sandbox could start here, with the fix, for a person who has not turned it on. Null if one could. */
export async function whyNoSandbox(settings: Settings): Promise<string | null> {
  const fault = await attempt(() => probeSandbox(settings));
  return fault ? fault.message.replace(/ Or do without: .*/, "") : null;
}
