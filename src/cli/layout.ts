import { layoutNames, layoutOf, layoutOr, loadLayout } from "../config/layout.ts";
import { orIfBadInput, UserError } from "../core/errors.ts";
import { choosePlan } from "../core/select.ts";
import { shellWord } from "../core/text.ts";
import { lastSession } from "../hosts/find-session.ts";
import { switchLayout } from "../hosts/tiling.ts";
import { say, sayJson } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import { here } from "./here.ts";

export async function layout(name: string | undefined, options: { json?: boolean; next?: boolean }): Promise<void> {
  const { root, state } = here();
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
  if (options.json)
    return sayJson({
      layout: chosen ? chosen.name : current,
      layouts: usable.map(({ name, description }) => ({ name, description })),
    });
  if (chosen) return say(`Layout ${chosen.name}${chosen.description && `: ${chosen.description}`}`);
  say(table(usable.map((known) => [known.name === current ? "*" : "", known.name, known.description])));
}
