import { join } from "node:path";
import type { Bridge } from "../../ports/adapter.ts";
import { disk } from "../../system/disk.ts";
import { toolListOf } from "../tool-list.ts";
import { permissionMode, permissionSettings } from "./permissions.ts";
import { toolFlags, toolHooks } from "./tools.ts";

export interface Opening {
  /** The session to continue. */
  resume: string | null;
  prompt: string;
}

export interface Exit {
  code: number;
  /** Whether it got as far as opening the conversation. */
  began: boolean;
}

/** Left alone it retries a failed call for three minutes and tells nobody. whilly has a back-off of its own. */
export const launchEnv = () => ({ CLAUDE_CODE_MAX_RETRIES: process.env.CLAUDE_CODE_MAX_RETRIES ?? "3" });

/** The flags of both modes. The settings hold for this launch only, on top of the user's. */
export function launchFlags(bridge: Bridge, { resume }: Opening, settings: { hooks: object }): string[] {
  const file = join(bridge.folder, "settings.json");
  const list = toolListOf(bridge);
  const hooks = { ...settings.hooks, ...toolHooks(bridge, resume ? "tools-resumed" : "tools", list) };
  disk.write(file, JSON.stringify({ ...settings, hooks, ...permissionSettings(bridge) }));
  return [
    ...["--settings", file],
    ...["--permission-mode", permissionMode(bridge)],
    ...(list ? toolFlags(list) : []),
    // Only a person's approval leads out of plan mode.
    ...(bridge.unattended ? ["--disallowedTools=EnterPlanMode"] : []),
    ...(bridge.model ? [`--model=${bridge.model}`] : []),
    ...(resume ? [`--resume=${resume}`] : []),
  ];
}

/** An empty file for hooks or the status line to append to. A resume that failed is still following its own. */
export function freshLog(bridge: Bridge, { resume }: Opening, name: string): string {
  const file = join(bridge.folder, `${name}${resume ? "-resumed" : ""}.jsonl`);
  disk.write(file, "");
  return file;
}
