import { ADAPTERS } from "../agents/adapters.ts";
import { runBridge } from "../agents/bridge.ts";
import { messageOf, UserError } from "../core/errors.ts";
import type { Assignment } from "../ports/adapter.ts";
import { warn } from "../terminal/output.ts";

/** The process in a built-in agent's pane. Only the controller calls it. */
export async function bridge(name: string, folder: string, assignment: string): Promise<void> {
  const adapter = ADAPTERS.get(name);
  if (!adapter) throw new UserError(`There is no built-in agent "${name}".`);
  const code = await runBridge(adapter, JSON.parse(assignment) as Assignment, folder).catch((error: unknown) => {
    warn(`${adapter.title} could not be run: ${messageOf(error)}`);
    return 1;
  });
  process.exit(code);
}
