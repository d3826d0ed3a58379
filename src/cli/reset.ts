import { findBacklog } from "../project/arguments.ts";
import { ask } from "./ask.ts";
import { here } from "./here.ts";

export async function reset(backlogs: string[]): Promise<void> {
  const at = here();
  const paths = (backlogs.length > 0 ? backlogs : [undefined]).map((name) => findBacklog(at.root, name, at.state));
  for (const path of paths) await ask(at, { type: "reset", path });
}
