import { layoutNames, layoutOf, layoutOr, loadLayout } from "../config/layout.ts";
import { orIfBadInput, UserError } from "../core/errors.ts";
import { choosePlan } from "../core/select.ts";
import { shellWord } from "../core/text.ts";
import { lastSession } from "../hosts/find-session.ts";
import { switchLayout } from "../hosts/tiling.ts";
import { table } from "../terminal/table.ts";
import type { Client, Reply } from "./client.ts";
import { open } from "./client.ts";

/** With no `name` and no `next` it only lists them. */
export async function layout(client: Client, { name, ...options }: { name?: string; next?: boolean }): Promise<Reply> {
  const { root, state } = open(client);
  const session = lastSession(root, state);
  const [pane] = (await session?.panes()) ?? [];
  const configured = layoutOf(root, choosePlan(state, undefined)?.flags ?? {});
  const current = layoutOr(pane?.layout, root, configured).name;
  const usable = [...new Set([...layoutNames(), configured.name, current])].flatMap((known) =>
    orIfBadInput(() => loadLayout(known, root), []),
  );

  const next = usable[(usable.findIndex((known) => known.name === current) + 1) % usable.length];
  const chosen = name === undefined ? options.next && next : loadLayout(name, root);
  if (chosen && !(session && pane)) {
    throw new UserError(
      `There is no session to switch. Start a run with --layout ${shellWord(chosen.name)}, or set layout in whilly.toml.`,
    );
  }
  if (chosen && session) await switchLayout(session, chosen);
  const data = {
    layout: chosen ? chosen.name : current,
    layouts: usable.map(({ name, description }) => ({ name, description })),
  };
  if (chosen) return { data, text: `Layout ${chosen.name}${chosen.description && `: ${chosen.description}`}` };
  return {
    data,
    text: table(usable.map((known) => [known.name === current ? "*" : "", known.name, known.description])),
  };
}
