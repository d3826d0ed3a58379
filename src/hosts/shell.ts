import { randomUUID } from "node:crypto";
import { ownFiles } from "../config/places.ts";
import { prepareLaunch } from "./launcher.ts";
import { type Session, tagPane } from "./session.ts";

/** Takes the person to a shell, or another program, in a window of its own. It is theirs: whilly never logs it or ends it. */
export async function openShell(
  session: Session,
  { name, label, command, cwd }: Record<"name" | "label" | "cwd", string> & { command: string[] },
): Promise<void> {
  const open = (await session.panes()).find((pane) => pane.role === "shell" && pane.name === name && !pane.dead);
  if (open) return void (await session.tmux.run(["select-window", "-t", open.id], ["select-pane", "-t", open.id]));
  const id = `shell-${randomUUID().slice(0, 8)}`;
  const argv = prepareLaunch(ownFiles(session.root).run, { id, argv: command, cwd, env: {} }, "shell");
  await session.tmux.run(
    ["new-window", "-t", session.target, "-n", id, "--", ...argv],
    ...tagPane(`${session.target}=${id}`, { role: "shell", id, name, label }),
  );
}
