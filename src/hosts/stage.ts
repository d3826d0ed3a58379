import type { Layout } from "../config/layout.ts";
import { gridLayout, roomFor } from "./grid.ts";
import type { Pane, Session } from "./session.ts";
import type { TmuxCommand } from "./tmux.ts";

/** A pane can end, or another process move it, between the listing and the commands. Each try lists anew. */
const TRIES = 3;

/**
 * Tiles agents beside the panel as far as there is room. Focus moves only when `focus` names a terminal, or is
 * "panel". Returns false if there is nothing of that name to focus on.
 */
export async function arrange(session: Session, layout: Layout, focus?: string): Promise<boolean> {
  for (let tried = 1; ; tried++) {
    const panes = await session.panes();
    const wanted =
      focus && panes.find((pane) => pane.terminal === focus || (pane.role === "panel" && focus === "panel"));
    const commands = stageCommands(panes, layout, wanted || undefined);
    if (wanted) commands.push(["select-window", "-t", wanted.id], ["select-pane", "-t", wanted.id]);
    try {
      if (commands.length > 0) await session.tmux.run(...commands);
      return Boolean(wanted);
    } catch (error) {
      if (tried === TRIES) throw error;
    }
  }
}

function stageCommands(panes: Pane[], layout: Layout, focus: Pane | undefined): TmuxCommand[] {
  const panel = panes.find((pane) => pane.role === "panel");
  if (!panel || (panel.zoomed && !focus)) return [];
  const onStage = panes.filter((pane) => pane.window === panel.window);
  const beside = onStage.filter((pane) => pane !== panel);
  // The person has split this window themselves, so it is theirs to arrange.
  if (beside.some((pane) => pane.role === "")) return [];

  const { across, down } = roomFor(layout, panel.windowSize);
  const isAgent = (pane: Pane) => pane.role === "agent";
  const byClaim = [focus, beside.find((pane) => pane.active), ...beside, ...panes.filter(isAgent)];
  const chosen = [...new Set(byClaim)]
    .flatMap((pane) => (pane && pane !== panel ? [pane] : []))
    .slice(0, across * down);

  const { columns, rows } = panel.windowSize;
  const arranged = `${columns}x${rows}${chosen.map((pane) => pane.id).sort()}`;
  const leaving = beside.filter((pane) => !chosen.includes(pane));
  const joining = chosen.filter((pane) => !beside.includes(pane));
  if (arranged === panel.arranged && leaving.length + joining.length === 0) return [];

  const stage = ["-t", panel.window];
  const staying = onStage.filter((pane) => !leaving.includes(pane));
  const commands: TmuxCommand[] = leaving.map((pane) => ["break-pane", "-d", "-s", pane.id, "-n", pane.name]);
  // Each joins after the last, so the panes already there keep their places. Tiling first makes room for the split.
  let last = staying.at(-1) ?? panel;
  for (const pane of joining) {
    commands.push(["select-layout", ...stage, "tiled"], ["join-pane", "-d", "-h", "-s", pane.id, "-t", last.id]);
    last = pane;
  }
  if (staying[0] && staying[0] !== panel) commands.push(["swap-pane", "-d", "-s", panel.id, "-t", staying[0].id]);
  if (chosen.length > 0)
    commands.push(["select-layout", ...stage, gridLayout(layout, panel.windowSize, chosen.length)]);
  commands.push(["set-option", "-w", ...stage, "@whilly_arranged", arranged]);
  // When the window has become too narrow for the pane that the person is in, they go with it.
  const inUse = !focus && leaving.find((pane) => pane.active);
  return inUse ? [...commands, ["select-window", "-t", inUse.id]] : commands;
}
