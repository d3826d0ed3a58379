import { layoutOr, type PaneLayout } from "../config/layout.ts";
import { assertDefined } from "../core/errors.ts";
import { shortHash } from "../core/names.ts";
import { gridLayout, panelColumns, roomFor, type Size } from "./grid.ts";
import { BORDER_OPTIONS, type Pane, type Session } from "./session.ts";
import { setOptions, type TmuxCommand } from "./tmux.ts";

/** A pane can end, or another process move it, between the listing and the commands. Each try lists anew. */
const TRIES = 3;

interface Wish {
  /** The terminal to take the person to, or "panel". Without it the focus stays where it is. */
  focus?: string;
  /** The selected task's agent, for a layout that follows the selection. */
  beside?: string;
  /** The window's size for the person who is about to come. Left to tmux, every pane would shrink by as much. */
  size?: Size;
}

/**
 * Tiles agents beside the panel as far as there is room, by the layout that the session has been switched to, or
 * else by `configured`. Returns false if there is nothing to focus on.
 */
export async function arrange(
  session: Session,
  configured: PaneLayout,
  { focus, beside, size }: Wish = {},
): Promise<boolean> {
  for (let tried = 1; ; tried++) {
    const listed = await session.panes();
    const unseen = listed.find((pane) => pane.role === "panel" && !pane.attached);
    const panes = listed.map((pane) => (size && pane === unseen ? { ...pane, windowSize: size } : pane));
    const layout = layoutOr(panes[0]?.layout, session.root, configured);
    const named = (name?: string) =>
      name ? panes.find((pane) => (name === "panel" ? pane.role : pane.terminal) === name) : undefined;
    const wanted = named(focus);
    const commands = stageCommands(
      session.target,
      panes,
      layout,
      wanted,
      layout.agents.follow_selection ? named(beside) : undefined,
    );
    if (size && unseen) commands.unshift(...resize(unseen.window, size));
    if (wanted) commands.push(["select-window", "-t", wanted.id], ["select-pane", "-t", wanted.id]);
    try {
      if (commands.length > 0) await session.tmux.run(...commands);
      return Boolean(wanted);
    } catch (error) {
      if (tried === TRIES) throw error;
    }
  }
}

/** Gives the panel its whole window, or gives that back. Returns whether that has changed anything. */
export async function zoomPanel(session: Session, wanted: boolean): Promise<boolean> {
  const panes = await session.panes();
  const panel = panes.find((pane) => pane.role === "panel");
  const isShared = panes.some((pane) => pane !== panel && pane.window === panel?.window);
  if (!panel?.active || !isShared || panel.zoomed === wanted) return false;
  await session.tmux.run(["resize-pane", "-Z", "-t", panel.id]);
  return true;
}

/** Keeps the choice in the session, where the panel and `attach` both find it. */
export async function switchLayout(session: Session, layout: PaneLayout): Promise<void> {
  await session.tmux.run(["set-option", "-t", session.target, "@whilly_layout", layout.name]);
  await arrange(session, layout);
}

/** Resizing also fixes the size, so it is set free again. */
const resize = (window: string, { columns, rows }: Size): TmuxCommand[] => [
  ["resize-window", "-t", window, "-x", String(columns), "-y", String(rows)],
  ...setOptions(["-w", "-t", window], { "window-size": "latest" }),
];

function stageCommands(
  session: string,
  panes: Pane[],
  layout: PaneLayout,
  focus: Pane | undefined,
  selected: Pane | undefined,
): TmuxCommand[] {
  const panel = panes.find((pane) => pane.role === "panel");
  if (!panel || (panel.zoomed && !focus)) return [];
  const onStage = panes.filter((pane) => pane.window === panel.window);
  const beside = onStage.filter((pane) => pane !== panel);
  // The person has split this window themselves, so it is theirs to arrange.
  if (beside.some((pane) => pane.role === "")) return [];

  const { across, down } = roomFor(layout, panel.windowSize);
  const isAgent = (pane: Pane) => pane.role === "agent";
  const byClaim = [focus, beside.find((pane) => pane.active), selected, ...beside, ...panes.filter(isAgent)];
  const chosen = [...new Set(byClaim)]
    .flatMap((pane) => (pane && pane !== panel ? [pane] : []))
    .slice(0, Math.min(across * down, layout.agents.most ?? Infinity));

  const { columns, rows } = panel.windowSize;
  const arranged = shortHash(JSON.stringify([layout, columns, rows, chosen.map((pane) => pane.id).sort()]), 12);
  const leaving = beside.filter((pane) => !chosen.includes(pane));
  const joining = chosen.filter((pane) => !beside.includes(pane));
  if (arranged === panel.arranged && leaving.length + joining.length === 0) return [];

  const stage = ["-t", panel.window];
  const tile = (count: number) => ["select-layout", ...stage, gridLayout(layout, panel.windowSize, count)];
  const commands: TmuxCommand[] =
    onStage[0] === panel ? [] : [["swap-pane", "-d", "-s", panel.id, "-t", assertDefined(onStage[0]).id]];
  // A program is told of each passing size, and of the last one only later. So panes come before others go, and
  // each joins after the last, which leaves the panel's width as it is.
  let last = beside.at(-1) ?? panel;
  for (const [index, pane] of joining.entries()) {
    const width = last === panel ? ["-l", String(columns - panelColumns(layout, panel.windowSize) - 1)] : [];
    commands.push(["join-pane", "-d", "-h", ...width, "-s", pane.id, "-t", last.id], tile(beside.length + index + 1));
    last = pane;
  }
  for (const pane of leaving) {
    // With no target, tmux would put it in the session that was last used, which may be one of the user's.
    commands.push(
      ["break-pane", "-d", "-s", pane.id, "-t", session, "-n", pane.name],
      ...setOptions(["-w", "-t", pane.id], BORDER_OPTIONS),
    );
  }
  if (chosen.length > 0) commands.push(tile(chosen.length));
  commands.push(["set-option", "-w", ...stage, "@whilly_arranged", arranged]);
  // When the window has become too narrow for the pane that the person is in, they go with it.
  const inUse = !focus && leaving.find((pane) => pane.active);
  return inUse ? [...commands, ["select-window", "-t", inUse.id]] : commands;
}
