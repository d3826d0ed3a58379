import type { Settings } from "../../config/schema.ts";
import { loadPermitted } from "../../controller/trust/index.ts";
import { NotConfigured } from "../../core/errors.ts";
import { rootOrHere } from "../../git/discover.ts";
import { openBoard } from "../../trackers/github/board-tracker.ts";
import type { Board } from "../../trackers/github/project.ts";
import { boardUrlOf } from "../../trackers/github/workflow.ts";
import type { Client } from "../client.ts";
import { tellWaiting } from "../client.ts";

export type BoardContext = Client & { root: string; settings: Settings };

export function boardContext(client: Client): BoardContext {
  const root = rootOrHere(client.folder);
  return { ...client, root, settings: loadPermitted(root, {}).settings };
}

export const noBoard = (): NotConfigured =>
  new NotConfigured(
    'No board is configured. Add url = "https://github.com/orgs/NAME/projects/1" under [project_board] in whilly.toml.',
  );

export async function boardHere(at: BoardContext, named: string | undefined): Promise<Board> {
  const { root, settings } = at;
  const url = named ?? boardUrlOf(root, settings);
  if (!url) throw noBoard();
  return openBoard(root, settings, url, { patient: true, onWait: tellWaiting(at) });
}
