import type { Settings } from "../../config/schema.ts";
import { loadPermitted } from "../../controller/trust/index.ts";
import { rootOrHere } from "../../git/discover.ts";
import { sayWaiting } from "../../terminal/output.ts";
import { openBoard } from "../../trackers/github/board-tracker.ts";
import type { Board } from "../../trackers/github/project.ts";
import { boardUrlOf } from "../../trackers/github/workflow.ts";
import { NotConfigured } from "../no-such.ts";

export interface Here {
  root: string;
  settings: Settings;
}

export function here(): Here {
  const root = rootOrHere(process.cwd());
  return { root, settings: loadPermitted(root, {}).settings };
}

export const noBoard = (): NotConfigured =>
  new NotConfigured(
    'No board is configured. Add url = "https://github.com/orgs/NAME/projects/1" under [project_board] in whilly.toml.',
  );

export async function boardHere({ root, settings }: Here, named: string | undefined): Promise<Board> {
  const url = named ?? boardUrlOf(root, settings);
  if (!url) throw noBoard();
  return openBoard(root, settings, url, { patient: true, onWait: sayWaiting });
}
