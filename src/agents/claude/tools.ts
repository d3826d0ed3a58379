import { dangerTo, guardLine } from "../../guard/shell-guard.ts";
import type { Bridge } from "../../ports/adapter.ts";
import { toolDenial } from "../hook-server.ts";
import { tellRefused } from "../refusal.ts";
import { isMcp, type ToolList, toolListOf } from "../tool-list.ts";
import { answeringHook } from "./hooks.ts";
import { type ClaudeToolUse, describeUse, toolUse } from "./shapes.ts";

const SHELL_TOOLS = ["Bash", "Monitor"];

/** Hides the tools that are not named at all. */
export function toolFlags({ entries }: ToolList): string[] {
  const names = [...new Set(entries.map(({ tool }) => tool))];
  return [
    `--tools=${names.filter((name) => !isMcp(name)).join(",")}`,
    ...(names.some(isMcp) ? [] : ["--strict-mcp-config"]),
  ];
}

/**
 * Refuses what the shell guard blocks, and a use that matches no pattern of the list. Rules could not: they yield to
 * the user's own, and `all` skips them.
 */
export function toolHooks(bridge: Bridge, name: string, list: ToolList | null) {
  const hook = answeringHook(bridge, name, (input) => {
    const use = toolUse.safeParse(input).data;
    const blocked = use && guardLine(bridge, shellLineOf(use));
    if (blocked) return toolDenial(blocked);
    if (!list || (use && isListed(list, use))) return null;
    tellRefused(bridge, use ? describeUse(use) : "a tool", { unlisted: true });
    return toolDenial(list.refusal);
  });
  const hooks = [hook];
  return { PreToolUse: [list ? { hooks } : { matcher: SHELL_TOOLS.join("|"), hooks }] };
}

/** Whether the hook refuses this use, and so has told of it. */
export function hookRefuses(bridge: Bridge, use: ClaudeToolUse): boolean {
  const list = toolListOf(bridge);
  return dangerTo(bridge, shellLineOf(use))?.blocks || (list !== null && !isListed(list, use));
}

const shellLineOf = ({ tool_name, tool_input }: ClaudeToolUse): string =>
  (SHELL_TOOLS.includes(tool_name) && tool_input?.command) || "";

function isListed(list: ToolList, { tool_name: tool, tool_input: input }: ClaudeToolUse): boolean {
  if (tool === "Bash") return list.allowsLine(input?.command ?? "");
  const subject = input?.file_path ?? input?.notebook_path ?? input?.path ?? input?.url;
  return list.allows(tool, subject ?? input?.subagent_type ?? input?.skill);
}
