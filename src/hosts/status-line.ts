import type { Session } from "./session.ts";
import { borderText, setOptions } from "./tmux.ts";

/** What the session's status line and its agents' borders say. */
export interface Signs {
  needs: number;
  progress: string;
  borders: { terminal: string; label: string; urgent: boolean }[];
}

export async function postSigns(session: Session, { needs, progress, borders }: Signs): Promise<void> {
  const panes = await session.panes();
  await session.tmux.run(
    ...setOptions(["-t", session.target], {
      "@whilly_needs": needs > 0 ? `${needs} ${needs === 1 ? "needs" : "need"} you` : "",
      "@whilly_progress": progress,
    }),
  );
  // One call for each pane would be slow, and one for all of them could pass tmux's limit on a command's length.
  const commands = borders.flatMap(({ terminal, label, urgent }) => {
    const pane = panes.find((candidate) => candidate.terminal === terminal);
    if (!pane || pane.label === borderText(label)) return [];
    return setOptions(["-p", "-t", pane.id], {
      "@whilly_label": borderText(label),
      "@whilly_urgent": urgent ? "1" : "",
    });
  });
  while (commands.length > 0) await session.tmux.run(...commands.splice(0, 24));
}
