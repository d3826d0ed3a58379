import { layoutOf } from "../../config/layout.ts";
import type { Inquiry } from "../../controller/planning/inquiries.ts";
import { messageOf, UserError } from "../../core/errors.ts";
import { sessionFor } from "../../hosts/find-session.ts";
import { arrange } from "../../hosts/tiling.ts";
import { comingSize, leave, view, wayFromOutside } from "../../hosts/viewer.ts";
import { readState } from "../../journal/reader.ts";
import type { Project } from "../../project/project.ts";
import { onTerminal } from "../../terminal/output.ts";
import type { Client } from "../client.ts";
import { putQuestion } from "./inquire.ts";

/** Takes the person to the pane of the agent that interviews them, and brings them back with its PRD. */
export async function holdInterview(client: Client, project: Project, inquiry: Inquiry<"interview">) {
  const { root, settings, inTmux, agents, flags } = project;
  const agent = agents(settings.agent_backend, { attended: true });
  const hurdle =
    (!onTerminal() && "a terminal") ||
    (!inTmux && "tmux") ||
    (!(agent.type === "program" && agent.interactive) && "an agent that takes typing");
  if (hurdle) throw new UserError(`The interview needs ${hurdle}. Without one, give the idea: whilly prd "IDEA"`);

  const session = await sessionFor(root, readState(root), settings.tmux_socket, {});
  let isOver = false;
  let isThere = false;
  let visit: Promise<unknown> = Promise.resolve();
  async function goTo(terminal: string): Promise<void> {
    const address = await session.open();
    await arrange(session, layoutOf(root, flags), { focus: terminal, size: await comingSize(session, address) });
    if (isThere || isOver) return;
    isThere = true;
    const { type } = await view(session, address.socket);
    isThere = type === "switched";
    if (!isThere && !isOver)
      client.tell(`The interview waits in its pane, and Ctrl-C here ends it. ${wayFromOutside(address)}`);
  }
  try {
    return await putQuestion(client, project, inquiry, {
      goTo(terminal) {
        visit = Promise.all([visit, goTo(terminal).catch((error: unknown) => client.tell(messageOf(error)))]);
      },
      async comeBack() {
        isOver = true;
        if (isThere) await leave(session, null);
        await visit;
      },
    });
  } finally {
    if (!readState(root).holder) await session.closeIfUnused();
  }
}
