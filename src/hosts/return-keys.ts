import type { Session } from "./session.ts";

/** None of the three agents uses these. Some terminals keep the first for themselves, hence the second. */
const KEYS = ["C-q", "F12", "MouseDown1StatusLeft"];

/**
 * Gives the session a key table of its own, with keys that lead to the calling pane. Such a table stands in for the
 * root table, mouse and all, so it starts as a copy of that. No other session sees it.
 */
export async function bindWayBack(session: Session): Promise<void> {
  const { tmux, name, target } = session;
  const panel = process.env.TMUX_PANE;
  const root = (await tmux.ask(["list-keys", "-T", "root"]).catch(() => null)) ?? "";
  const copies = root.split("\n").map((binding) => binding.replace(/^(bind-key\s+(?:-r\s+)?-T\s+)root\b/, `$1${name}`));
  const ours = KEYS.map((key) => `bind-key -T ${name} ${key} select-window -t ${panel} \\; select-pane -t ${panel}`);
  await tmux.source([...copies, ...ours].join("\n"));
  await tmux.run(["set-option", "-t", target, "key-table", name]);
}
